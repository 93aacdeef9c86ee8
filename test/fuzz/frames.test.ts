/** Damaged frames: those that clients upload, those of persisted results, and those between a cluster's processes. */
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { encodeMessage as encodeUpload } from "../../src/client/remote/frames.js";
import type { Batch } from "../../src/data/batch.js";
import { batchOf } from "../../src/data/builders.js";
import { quoteName, typeName } from "../../src/data/types.js";
import { constantColumn } from "../../src/connectors/columns/constant.js";
import { checkMessage } from "../../src/runtime/cluster/transport/check-messages.js";
import { encodeMessage, MessageReader } from "../../src/runtime/cluster/transport/wire.js";
import { readSubpartition } from "../../src/runtime/exchange/result-file.js";
import { ResultWriter } from "../../src/runtime/exchange/result-writer.js";
import { Uploads } from "../../src/server/sessions/uploads.js";
import { typesOf } from "../connectors/support.js";
import { temporaryDirectory } from "../support/sessions.js";
import { mutate } from "./mutate.js";
import { FIELDS, fuzz, printed, ROWS } from "./support.js";

const plain = batchOf(typesOf(FIELDS), ROWS);
/** With a dictionary. */
const batch: Batch = { ...plain, columns: plain.columns.with(2, constantColumn(FIELDS[2].type, "é", plain.length)) };

test("uploaded frames", async () => {
  const table = { name: "t", columns: FIELDS.map(({ name, type }) => `${quoteName(name)} ${typeName(type)}`).join() };
  const seed = Buffer.concat(encodeUpload({ kind: "batch", batch }));
  const uploads = new Uploads();
  const receive = async (bytes: Buffer) => {
    const { batches } = (await uploads.receive({ upload: "a", base64: bytes.toString("base64"), table }))!;
    return batches.flatMap((each) => printed(each, FIELDS));
  };
  const place = /^The upload is malformed: (A frame|A batch|Column|It is cut)/;
  await fuzz({ name: "frames", runs: 1500, place, intact: () => receive(seed) }, (random) =>
    receive(mutate(seed, random, { inPlace: random.below(8) > 0 })),
  );
});

test("a persisted result gives its own rows or none", async () => {
  const writer = new ResultWriter(join(temporaryDirectory(), "result"));
  writer.openEdge(0, typesOf(FIELDS))(0, batch);
  const file = writer.publish()!;
  const seed = readFileSync(file.path);
  const read = (bytes: Buffer) => {
    writeFileSync(file.path, bytes);
    return [...readSubpartition(file, { edge: 0, index: 0 })].flatMap((each) => printed(each, FIELDS));
  };
  const target = { name: "results", runs: 300, place: /^The persisted result \//, intact: () => read(seed) };
  await fuzz(target, (random) => expect(read(mutate(seed, random))).toEqual(printed(batch, FIELDS)));
});

test("messages between processes", async () => {
  const output = {
    file: null,
    filled: [{ edge: 0, index: 1, bytes: 9 }],
    clientRows: { kind: "inline", frames: [new Uint8Array(9)] },
  };
  const messages = [
    { kind: "rows", job: 1, attempt: 2, bytes: Uint8Array.of(1, 2, 3) },
    { kind: "report", job: 1, report: { kind: "ended", attempt: 2, end: { kind: "finished", output } } },
    { kind: "leaving", extra: [new Map([["é€", 2n ** 70n]]), Float64Array.of(0.5), new Set([null])] },
  ];
  const seed = Buffer.concat(messages.flatMap((message) => encodeMessage(message)));
  const read = (bytes: Buffer, cut = 0) => {
    const reader = new MessageReader(2 ** 20);
    return [...reader.read(bytes.subarray(0, cut)), ...reader.read(bytes.subarray(cut))].map(checkMessage);
  };
  const place = /is malformed|exceeds the limit/;
  await fuzz({ name: "wire", runs: 3000, place, intact: () => read(seed) }, (random) =>
    read(mutate(seed, random, { inPlace: random.below(4) > 0 }), random.below(seed.length)),
  );
});
