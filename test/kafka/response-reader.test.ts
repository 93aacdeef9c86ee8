import fc from "fast-check";
import { expect, test } from "vitest";
import { ResponseReader } from "../../src/connectors/kafka/protocol/response-reader.js";

/** Feeds the bytes as a socket would, in reads of these sizes. */
function deliveries(bytes: Buffer, reads: number[]) {
  const delivered: Buffer[] = [];
  const reader = new ResponseReader((response) => delivered.push(response));
  for (let at = 0, turn = 0; at < bytes.length; turn++) {
    const target = reader.buffer();
    const length = bytes.copy(target, 0, at, at + reads[turn % reads.length]);
    at += length;
    reader.callback(length, target);
  }
  return delivered;
}

function responseOf(length: number, index: number) {
  const response = Buffer.alloc(4 + length, `response ${index}`);
  response.writeUInt32BE(length);
  return response;
}

test("responses come out whole, however the reads cut them", () => {
  const lengths = fc.array(fc.constantFrom(1, 5, 300, 70_000), { maxLength: 5 });
  const reads = fc.array(fc.constantFrom(1, 3, 7, 1000), { maxLength: 3 });
  const property = fc.property(lengths, reads, fc.constantFrom(200, 100_000), (lengths, reads, last) => {
    const responses = lengths.map(responseOf);
    expect(deliveries(Buffer.concat(responses), [...reads, last]).map(String)).toEqual(responses.map(String));
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});

test("bytes of another protocol are passed on as they come", () => {
  const bytes = Buffer.from("HTTP/1.1 400 Bad Request");
  expect(Buffer.concat(deliveries(bytes, [3, 7]))).toEqual(bytes);
});
