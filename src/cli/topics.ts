import { resultOfRows } from "../client/outcome.js";
import { escapeControlsInLines } from "../common/printable.js";
import { exploringOptions, inferTopicTable, listTopics } from "../connectors/kafka/explore.js";
import { BIGINT, INT, quoteName, STRING, typeName } from "../data/types.js";
import { block, quoteText } from "../sql/catalog/describe.js";
import { maskedValue } from "../sql/catalog/secrets.js";
import type { Flags } from "./flags.js";
import { FORMATS } from "./formats/formats.js";
import { printResult } from "./terminal.js";

const LISTING = [
  { name: "topic", type: STRING },
  { name: "partitions", type: INT },
  { name: "offsets", type: BIGINT },
];

export async function showTopics(brokers: string, topic: string | undefined, flags: Flags): Promise<void> {
  const given = await exploringOptions(brokers, flags.define ?? {});
  if (topic === undefined) {
    const rows = (await listTopics(given, process.cwd())).map((summary) => [
      summary.topic,
      summary.partitions,
      summary.offsets,
    ]);
    const style = { toTerminal: process.stdout.isTTY, escapeFormulas: flags.escapeFormulas ?? false };
    for await (const piece of FORMATS[flags.format](resultOfRows(LISTING, rows), style)) await printResult(piece);
    return;
  }
  const { fields, options } = await inferTopicTable(topic, given, process.cwd());
  const columns = fields.map(({ name, type }) => `${quoteName(name)} ${typeName(type)}`);
  const settings = Object.entries(options).map(
    ([key, value]) => `${quoteText(key)} = ${quoteText(maskedValue(key, value))}`,
  );
  const statement = `CREATE TABLE ${quoteName(topic)} ${block(columns)} WITH ${block(settings)};\n`;
  await printResult(process.stdout.isTTY ? escapeControlsInLines(statement) : statement);
}
