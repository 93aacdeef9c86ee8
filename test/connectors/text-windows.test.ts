import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { JsonDecoder } from "../../src/connectors/formats/json/json-decoder.js";
import { withHeap } from "../../src/connectors/formats/kernels/heap.js";
import { readText } from "../../src/connectors/formats/text/read-text.js";
import { readRows } from "../../src/data/read.js";
import { INT } from "../../src/data/types.js";

test("files that are read in turns keep their own text, even more of them than the heap has windows", async () => {
  const folder = mkdtempSync(join(tmpdir(), "weir-windows-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const freeWindows = () => withHeap((heap) => heap.windows.length);
  const windows = freeWindows();
  const readers = Array.from({ length: windows + 2 }, (_, n) => {
    // Enough rows for several batches from one window.
    const [path, text] = [join(folder, `${n}.json`), `{"n":${n}}\n`.repeat(20_000)];
    writeFileSync(path, text);
    const schema = { fields: [{ name: "n", type: INT }], options: {}, inferred: false };
    const decoder = new JsonDecoder(schema, { columns: [{ index: 0 }] }, { warn() {} });
    return readText({ file: { path, size: text.length }, start: 0, end: text.length }, decoder)[Symbol.asyncIterator]();
  });
  for (const rows of [16_384, 20_000 - 16_384]) {
    for (const [n, reader] of readers.entries()) {
      expect(readRows((await reader.next()).value, [INT]).join("")).toBe(`${n}`.repeat(rows));
    }
  }
  expect(freeWindows()).toBe(0);
  for (const reader of readers) await reader.return!();
  expect(freeWindows()).toBe(windows);
});
