import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { CLI, ROOT, startWeir, weir } from "../support/processes.js";
import { temporaryDirectory } from "../support/sessions.js";

const until = <T>(check: () => T) => vi.waitFor(check, { timeout: 90_000, interval: 50 });
const defines = (settings) => Object.entries(settings).map(([key, value]) => `--define=${key}=${value}`);

const SUM = "SELECT n % 2 AS k, SUM(n) AS total FROM (VALUES (1), (2), (3)) AS t (n) GROUP BY n % 2 ORDER BY k";
const PROCESSES = { "resourcemanager.provider": "process" };
const MODULE = { "resourcemanager.provider": "module", "resourcemanager.provider.module": "provider.mjs" };

async function startJobManager(settings, { cwd = temporaryDirectory(), env = {} } = {}) {
  const weir = startWeir(["jobmanager", "--port=0", ...defines(settings)], { cwd, env });
  const listening = () => /listens on (\S+)\n/.exec(weir.stderr)?.[1];
  await weir.until(() => listening() !== undefined);
  const url = listening();
  const taskManagers = async () => (await (await fetch(`${url}/taskmanagers`)).json()).taskmanagers;
  const hasTaskManagers = (count: number) => until(async () => expect(await taskManagers()).toHaveLength(count));
  return Object.assign(weir, { url, hasTaskManagers });
}

test("processes are started for a query with the cluster's token, and stopped when idle", async () => {
  const env = { WEIR_TOKEN: "a-token-of-this-test" };
  const cwd = temporaryDirectory();
  writeFileSync(join(cwd, "token"), env.WEIR_TOKEN);
  const settings = { ...PROCESSES, "resourcemanager.taskmanager-timeout": "200 ms", "security.token-file": "token" };
  const jobManager = await startJobManager(settings, { cwd });
  expect(jobManager.stderr).not.toContain("Starting task manager");

  const flags = ["--format=csv", "--target", jobManager.url, "-D", "parallelism.default=2"];
  expect(await weir(["run", "-e", SUM, ...flags], { env })).toMatchObject({ code: 0, stdout: "k,total\n0,2\n1,4\n" });
  const count = (pattern: RegExp) => jobManager.stderr.match(pattern)?.length ?? 0;
  await jobManager.until(() => count(/because no job needs it/g) === count(/Starting task manager/g));
  expect(count(/Starting task manager/g)).toBeGreaterThan(0);
  expect(jobManager.stderr).not.toContain(env.WEIR_TOKEN);
});

test.each(["SIGTERM", "SIGKILL"] as const)("no process outlives a job manager that gets %s", async (signal) => {
  const jobManager = await startJobManager({ ...PROCESSES, "slotmanager.number-of-slots.min": 2 });
  await jobManager.hasTaskManagers(2);
  jobManager.child.kill(signal);
  // They share its standard error, which closes only when the last of them has gone.
  await jobManager.exited;
  expect(jobManager.child.stderr.readableEnded).toBe(true);
});

test("a script runs on processes and ends with them", async () => {
  const cwd = temporaryDirectory();
  writeFileSync(join(cwd, "job.sql"), SUM);
  const ran = await weir(["jobmanager", "--port=0", "--job=job.sql", "--format=csv", ...defines(PROCESSES)], { cwd });
  expect(ran).toMatchObject({ code: 0, stdout: "k,total\n0,2\n1,4\n" });
  expect(ran.stderr).not.toContain("Warning");
});

test.skipIf(process.platform === "win32")(
  "the provider in the docs is tried again after it fails, and replaces a killed task manager",
  async () => {
    const cwd = temporaryDirectory();
    const [, source] = /```js\n([^]*?)```/.exec(readFileSync(join(ROOT, "docs", "deployment.md"), "utf8"));
    writeFileSync(join(cwd, "provider.mjs"), source);
    const folder = join(cwd, "taskmanagers-default");
    const pids = () => readdirSync(folder).map((id) => Number(readFileSync(join(folder, id), "utf8")));
    const settings = {
      ...MODULE,
      "slotmanager.number-of-slots.min": 1,
      "resourcemanager.start-worker.retry-interval": "50 ms",
    };
    const jobManager = await startJobManager(settings, { cwd, env: { PATH: cwd } });
    onTestFinished(() => pids().forEach((pid) => process.kill(pid, "SIGKILL")));

    await jobManager.until(() => jobManager.stderr.includes("because it could not be started: spawn weir ENOENT"));
    writeFileSync(join(cwd, "weir"), `#!/bin/sh\nexec "${process.execPath}" "${CLI}" "$@"\n`, { mode: 0o755 });
    await jobManager.hasTaskManagers(1);
    const [first] = pids();
    process.kill(first, "SIGKILL");
    await jobManager.until(() => jobManager.stderr.includes("because it was lost"));
    await jobManager.hasTaskManagers(1);
    expect(pids()).toEqual([expect.toSatisfy((pid) => pid !== first)]);

    jobManager.child.kill("SIGTERM");
    await jobManager.exited;
    expect(pids()).toEqual([]);
  },
);

test.each([
  [MODULE, "Cannot load the resource provider provider.mjs: the provider has no method 'list'."],
  [{ "resourcemanager.provider": "module" }, "Set both"],
  [
    { "resourcemanager.provider": "kubernetes", "kubernetes.cluster-id": "a" },
    "This is not a pod with a service account.",
  ],
  [{ "high-availability.type": "kubernetes" }, "Set 'kubernetes.cluster-id'"],
])("a job manager refuses %j", async (settings, message) => {
  const cwd = temporaryDirectory();
  writeFileSync(join(cwd, "provider.mjs"), "export default () => ({ start() {}, stop() {} });");
  const env = { KUBERNETES_SERVICE_HOST: "" };
  const { code, stderr } = await weir(["jobmanager", "--port=0", ...defines(settings)], { cwd, env });
  expect([code > 0, stderr]).toEqual([true, expect.stringContaining(message)]);
});
