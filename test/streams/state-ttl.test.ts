import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { connect } from "../../src/index.js";
import { temporaryDirectory } from "../support/sessions.js";
import { dropFile, watched } from "./support.js";

test.each([
  ["forgets", "100 ms", ["+I 1"]],
  ["keeps", "1 h", ["-U 1", "+U 2"]],
])("a running aggregate %s a silent key when 'table.exec.state.ttl' is %s", async (_, ttl, expected) => {
  const folder = join(temporaryDirectory(), "events");
  dropFile(folder, "1.json", [{ k: 1 }]);
  const db = await connect({ options: { "table.exec.state.ttl": ttl }, onNotice() {} });
  onTestFinished(() => db.close());
  const changes = db.stream(`CREATE TABLE e (k INT) ${watched(folder)}; SELECT COUNT(*) AS n FROM e GROUP BY k`);
  const next = async () => {
    const { kind, row } = (await changes.next()).value;
    return `${kind} ${row.n}`;
  };
  expect(await next()).toBe("+I 1");
  await delay(200);
  dropFile(folder, "2.json", [{ k: 1 }]);
  for (const change of expected) expect(await next()).toBe(change);
});
