import type { Connector } from "../connector.js";
import type { StreamConnector } from "../stream-connector.js";
import { optionsOf } from "./kafka-table.js";
import { sink, streamSink } from "./sink/kafka-sink.js";
import { write, writeStream } from "./sink/kafka-writer.js";
import { read, readStream } from "./source/kafka-reader.js";
import { source, streamNeed, streamSource } from "./source/kafka-source.js";

/** Both `kafka` and `upsert-kafka`: a table's options say which it is. */
export const connector: Connector & StreamConnector = {
  options: optionsOf,
  ...{ source, read, streamNeed, streamSource, readStream },
  ...{ sink, write, streamSink, writeStream },
};
