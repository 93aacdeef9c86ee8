import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { freePort } from "../../scripts/kafka/broker.js";
import { describeKafka, TestKafka } from "../support/kafka.js";
import { Launched, ROOT, startWeir } from "../support/processes.js";
import { temporaryDirectory } from "../support/sessions.js";
import { parseLines } from "./support.js";

describeKafka("the Kafka example", () => {
  test("runs as its README says, and survives a kill", { timeout: 300_000 }, async () => {
    const cwd = temporaryDirectory();
    const port = await freePort();
    const readme = readFileSync(join(ROOT, "examples", "README.md"), "utf8");
    const scripts = [...readme.matchAll(/^node dist\/cli\.js run (\S+)/gm)].map(([, path], at) => {
      writeFileSync(join(cwd, `${at}.sql`), readFileSync(join(ROOT, path), "utf8").replaceAll(":9092", `:${port}`));
      return `${at}.sql`;
    });

    // npm passes no SIGKILL on, so the script's two steps are taken one by one.
    const inClone = { cwd: ROOT, env: { WEIR_CACHE_DIR: process.env.WEIR_CACHE_DIR } };
    expect(await new Launched("npm", ["run", "prekafka"], inClone).finish()).toMatchObject({ code: 0 });
    const broker = new Launched(process.execPath, ["dist/kafka.js", "--port", `${port}`], inClone);
    await broker.until(() => broker.stdout.includes("is ready"), 200_000);

    const fill = startWeir(["run", scripts[0]], { cwd });
    const job = startWeir(["run", scripts[1]], { cwd });
    const watch = startWeir(["run", scripts[2], "--format", "jsonl"], { cwd });
    const windowsSeen = () => new Set(parseLines(watch.stdout).map(({ up_to }) => up_to)).size;
    await job.until(() => windowsSeen() >= 1);
    expect(job.stderr).toContain("exactly-once for sales");
    job.child.kill("SIGKILL");
    await job.exited;

    const before = windowsSeen();
    const again = startWeir(["run", scripts[1], "-D", "parallelism.default=3"], { cwd });
    await again.until(() => windowsSeen() > before);
    expect(again.stderr).toContain("Resuming 'sales' from checkpoint");
    for (const running of [fill, again, watch]) {
      running.child.kill("SIGINT");
      expect(await running.exited, running.stderr).toBe(130);
    }
    expect(parseLines(watch.stdout).filter(({ repeats }) => repeats !== 0)).toEqual([]);

    const messages = await new TestKafka(`127.0.0.1:${port}`).readCommitted(["orders", "sales"]);
    const rowsOf = (name) => messages.filter(({ topic }) => topic === name).map(({ value }) => JSON.parse(value));
    const [orders, sales] = [rowsOf("orders"), rowsOf("sales")];
    const ms = (text) => Date.parse(`${text}Z`);
    expect(sales.length).toBeGreaterThan(3);
    for (const { window_end, product, quantity } of sales) {
      const inWindow = ({ placed }) => ms(placed) < ms(window_end) && ms(placed) >= ms(window_end) - 5000;
      const own = orders.filter((order) => order.product === product && inWindow(order));
      expect(quantity).toBe(own.reduce((sum, order) => sum + order.quantity, 0));
    }
    broker.child.kill("SIGINT");
    expect(await broker.exited).toBe(0);
  });
});
