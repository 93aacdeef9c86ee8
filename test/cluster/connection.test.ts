import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { MessageChannel } from "node:worker_threads";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { batchOf } from "../../src/data/builders.js";
import { readRows } from "../../src/data/read.js";
import { STRING } from "../../src/data/types.js";
import { Connection } from "../../src/runtime/cluster/transport/connection.js";
import { RegionBridge } from "../../src/runtime/cluster/transport/region-bridge.js";
import { encodeMessage, inSharedMemory, MessageReader } from "../../src/runtime/cluster/transport/wire.js";
import { CREDITS } from "../../src/runtime/exchange/channel.js";
import { Switchboard } from "../../src/runtime/exchange/switchboard.js";

const PULSE = { intervalMs: 1000, timeoutMs: 60_000 };

async function socketPair(): Promise<[Socket, Socket]> {
  const server = createServer({ allowHalfOpen: true }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const near = connect((server.address() as AddressInfo).port, "127.0.0.1");
  const [far] = await once(server, "connection");
  server.close();
  onTestFinished(() => [near, far].forEach((socket) => socket.destroy()));
  return [near, far];
}

test("messages come out as they went in, however the bytes are cut", () => {
  const message = fc.array(fc.oneof(fc.jsonValue(), fc.double(), fc.bigInt(), fc.uint8Array(), fc.float64Array()));
  fc.assert(
    fc.property(fc.array(message), fc.integer({ min: 1, max: 100 }), (messages, step) => {
      const bytes = Buffer.concat(messages.flatMap((each) => [...encodeMessage(each), new Uint8Array(8)]));
      const reader = new MessageReader(2 ** 20);
      const read = [];
      for (let at = 0; at < bytes.length; at += step) read.push(...reader.read(bytes.subarray(at, at + step)));
      expect(read).toEqual(structuredClone(messages));
    }),
    { seed: 1 },
  );
});

test("a table's arrays are copied into shared memory, without the rest of their buffers", () => {
  const { values } = inSharedMemory({ values: new Int32Array(100_000).fill(7).subarray(5, 8) }).copy;
  expect([[...values], values.buffer instanceof SharedArrayBuffer]).toEqual([[7, 7, 7], true]);
  expect(values.buffer.byteLength).toBeLessThan(100);
});

test("silence is counted in this side's beats, so a pause of its own is not held against the other", async () => {
  const [near] = await socketPair();
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval", "Date"] });
  onTestFinished(() => void vi.useRealTimers());
  const closed = vi.fn();
  new Connection(near, { intervalMs: 1000, timeoutMs: 5000 }, { message() {}, closed });
  vi.setSystemTime(Date.now() + 3_600_000);
  vi.advanceTimersByTime(5000);
  expect(closed).not.toHaveBeenCalled();
  vi.advanceTimersByTime(1000);
  expect(closed.mock.calls).toEqual([["it sent no heartbeat for 5 s"]]);
});

/** One side of a bridge, and the port that a slot would have. */
function side(from: number, to: number) {
  const { port1: slot, port2: port } = new MessageChannel();
  const received = [];
  slot.on("message", (packet) => received.push(packet));
  const forget = vi.fn();
  const bridge = new RegionBridge("peer", PULSE, () => "other", forget);
  onTestFinished(() => bridge.close());
  return { bridge, slot, port, received, forget, attach: () => bridge.attach(0, [{ from, to, port }]) };
}

test("a producer may have finished before the connection is there, and before its consumer is deployed", async () => {
  const [producer, consumer] = [side(0, 1), side(1, 0)];
  producer.attach();
  for (const packet of [{ n: 1 }, { n: 2 }]) producer.slot.postMessage(packet);
  producer.slot.close();
  await once(producer.port, "close");
  const [near, far] = await socketPair();
  producer.bridge.connect(near);
  consumer.bridge.connect(far);
  await once(near, "close");
  consumer.attach();
  await expect.poll(() => consumer.received).toEqual([{ n: 1 }, { n: 2 }]);
  consumer.slot.close();
  await expect.poll(() => [producer, consumer].every(({ forget }) => forget.mock.calls.length > 0)).toBe(true);
});

test("a connection that ends before the other side is done fails the tasks", async () => {
  const consumer = side(1, 0);
  const [near, far] = await socketPair();
  consumer.attach();
  consumer.bridge.connect(far);
  near.end();
  const failure = "The link to task manager other failed: it closed its connection.";
  await expect.poll(() => consumer.received).toEqual([{ failure }]);
});

test("a channel that is not read holds back its producer, and no other channel of its connection", async () => {
  const [here, there] = [side(0, 1), side(1, 0)];
  const sockets = await socketPair();
  const [producers, consumers] = [here, there].map(({ attach, bridge, slot }, at) => {
    attach();
    bridge.connect(sockets[at]);
    return new Switchboard(new Map([[1 - at, slot]]), () => undefined);
  });
  // Each channel carries far more than the system would buffer.
  const [count, batchBytes] = [100, 2 ** 17];
  const channel = (edge: number, isRead: boolean) => {
    const id = { edge, producer: 0, consumer: 0 };
    const state = { isRead, sent: 0, read: [] };
    const produce = () => {
      while (state.sent < count && !output.isBackedUp) {
        output.send({ kind: "batch", batch: batchOf([STRING], [[String(state.sent++).padEnd(batchBytes)]]) });
      }
    };
    const consume = () => {
      for (let batch; state.isRead && (batch = input.poll());) state.read.push(Number(readRows(batch, [STRING])[0][0]));
    };
    const [output, input] = [producers.openOutput(id, 1, produce), consumers.openInput(id, 0, consume)];
    produce();
    return Object.assign(state, { consume });
  };
  const [stalled, flowing] = [channel(0, false), channel(1, true)];
  const all = [...Array(count).keys()];
  await expect.poll(() => flowing.read, { timeout: 100_000 }).toEqual(all);
  expect(stalled.sent).toBe(CREDITS + 1);
  expect(sockets[0].bytesWritten).toBeLessThan((count + CREDITS + 1) * batchBytes);

  stalled.isRead = true;
  stalled.consume();
  await expect.poll(() => stalled.read, { timeout: 100_000 }).toEqual(all);
});
