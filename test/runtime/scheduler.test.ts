import { describe, expect, test } from "vitest";
import { shape } from "./support/shape.js";
import { permutations, poolOf, SteppedJob } from "./support/stepped-job.js";

const capped = (slots: number) => poolOf(slots);
const FULL = { "jobmanager.execution.failover-strategy": "full" };

describe("customers joined to orders on one slot", () => {
  const inEveryOrder = (names: string[], edges: string[]) =>
    permutations(names).flatMap((order) =>
      permutations(edges).flatMap((edgeOrder) => {
        const job = shape(Object.fromEntries(order.map((name) => [name, 1])), edgeOrder);
        return permutations([...job.vertices]).map((vertices) => new SteppedJob({ ...job, vertices }, {}, capped(1)));
      }),
    );

  test("unchained", () => {
    const edges = ["customers blocking broadcast join", "orders pipelined forward join"];
    for (const job of inEveryOrder(["customers", "orders", "join"], edges)) {
      expect(job.runToEnd()).toBe("finished");
      expect(job.deployed).toEqual(["customers0", "join0 orders0"]);
    }
  });

  test("chained", () => {
    for (const job of inEveryOrder(["customers", "orders+join"], ["customers blocking broadcast orders+join"])) {
      expect(job.runToEnd()).toBe("finished");
      expect(job.deployed).toEqual(["customers0", "orders+join0"]);
    }
  });
});

describe("slots", () => {
  const wide = shape({ a: 3, b: 3 }, ["a pipelined hash b"]);

  test("a job that cannot fit fails before anything runs", () => {
    const job = new SteppedJob(shape({ s: 1, a: 3, b: 3 }, ["s blocking hash a", "a pipelined hash b"]), {}, capped(2));
    expect(job.outcome).toEqual({ kind: "too-few-slots", needed: 3, available: 2 });
    expect(job.deployed).toEqual([]);
  });

  test("a job declares what it runs and what it could run", () => {
    const job = new SteppedJob(shape({ a: 5, b: 1 }, ["a blocking gather b"]), {}, capped(2));
    expect(job.need).toMatchObject({ total: 5, next: 1 });
    job.finish("a0", "a1", "a2");
    expect(job.need).toMatchObject({ total: 2, next: 0 });
  });

  test("without a cap, tasks follow the cores unless a region needs more", () => {
    expect(new SteppedJob(shape({ a: 9 }, []), {}, poolOf(256, 2)).running).toEqual(["a0", "a1"]);
    expect(new SteppedJob(shape({ a: 9, b: 1 }, ["a pipelined gather b"]), {}, poolOf(256, 2)).running).toHaveLength(
      10,
    );
  });

  test("without a cap, a job does not wait behind one that fills the cores", () => {
    const pool = poolOf(256, 2);
    const long = new SteppedJob(shape({ a: 9 }, []), {}, pool);
    expect(new SteppedJob(shape({ b: 3 }, []), {}, pool).runToEnd()).toBe("finished");
    expect(long.running).toEqual(["a0", "a1"]);
  });

  test("two wide jobs take turns and do not split the slots", () => {
    const pool = capped(4);
    const [first, second] = [new SteppedJob(wide, {}, pool), new SteppedJob(wide, {}, pool)];
    expect(second.running).toEqual([]);
    expect([first.runToEnd(), second.runToEnd()]).toEqual(["finished", "finished"]);
  });

  test("a wide region is not starved by a job of narrow ones", () => {
    const pool = capped(3);
    const narrow = new SteppedJob(shape({ n: 50 }, []), {}, pool);
    const job = new SteppedJob(wide, {}, pool);
    narrow.finish("n0", "n1", "n2", "n3");
    expect(job.running).toHaveLength(6);
  });
});

describe("failover", () => {
  const stages = shape({ a: 2, b: 2, c: 2, d: 1 }, [
    "a blocking hash b",
    "b blocking forward c",
    "c blocking gather d",
  ]);

  test("a failure restarts its own region only", () => {
    const job = new SteppedJob(stages);
    job.finish("a0", "a1", "b0");
    job.fail("b1");
    expect(job.restarts).toEqual([{ b1: "failed-region" }]);
    expect(job.running).toEqual(["c0", "b1"]);
  });

  test("a lost result restarts its producer and all who read it, even finished ones", () => {
    const job = new SteppedJob(stages);
    job.finish("a0", "a1", "b0", "c0");
    job.fail("b1", { lost: ["a1"] });
    expect(job.restarts).toEqual([{ b1: "failed-region", a1: "lost-result", b0: "consumer", c0: "consumer" }]);
    expect(job.running).toEqual(["a1"]);
    expect(job.runToEnd()).toBe("finished");
    expect(job.deployed.filter((region) => region === "a0")).toHaveLength(1);
  });

  test("lost results are followed upstream, but only as far as they are needed", () => {
    const job = new SteppedJob(shape({ a: 2, b: 2, c: 2 }, ["a blocking forward b", "b blocking forward c"]));
    job.finish("a0", "a1", "b0", "b1");
    job.fail("c0", { lost: ["b0", "a0", "a1"] });
    expect(job.restarts).toEqual([{ c0: "failed-region", b0: "lost-result", a0: "lost-result" }]);
  });

  test("a region runs again only when all of its tasks have stopped", () => {
    const job = new SteppedJob(shape({ a: 2, b: 1 }, ["a pipelined gather b"]));
    job.finish("a0");
    job.fail("b0");
    expect(job.running).toEqual([]);
    job.stopCancelled();
    expect(job.running).toEqual(["a0", "a1", "b0"]);
  });

  test("full failover restarts all that has started", () => {
    const job = new SteppedJob(stages, FULL);
    job.finish("a0", "a1");
    job.fail("b1");
    expect(job.restarts).toEqual([
      { a0: "full-failover", a1: "full-failover", b0: "full-failover", b1: "failed-region" },
    ]);
  });

  test("an error in the data ends the job, once the other tasks have stopped", () => {
    const job = new SteppedJob(stages);
    job.fail("a0", { retryable: false });
    expect(job.outcome).toBeUndefined();
    job.stopCancelled();
    expect(job.outcome?.kind).toBe("failed");
    expect(job.deployed).toEqual(["a0", "a1"]);
  });

  test("a restart waits out its delay, and the job can be cancelled meanwhile", () => {
    const settings = { "restart-strategy.type": "fixed-delay", "restart-strategy.fixed-delay.attempts": "2" };
    const job = new SteppedJob(shape({ a: 1 }, []), settings);
    job.fail("a0");
    job.advance(999);
    expect(job.running).toEqual([]);
    job.advance(1);
    job.fail("a0");
    job.send({ kind: "cancel" });
    job.advance(1000);
    expect([job.outcome?.kind, job.deployed]).toEqual(["cancelled", ["a0", "a0"]]);
  });
});
