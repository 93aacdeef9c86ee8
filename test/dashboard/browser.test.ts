import { existsSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { Browser, Locator, Page } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { call } from "../server/support.js";
import { hasBrowser, launchBrowser, openPage } from "../support/browser.js";
import { PATIENTLY, TestCluster } from "../support/cluster.js";
import { numbersBelow, startWeir, weir } from "../support/processes.js";

const TOKEN = "a-token-for-the-dashboard";
const MARKUP = "<img src=x onerror=alert(1)>";
const STREAMING = "SET 'execution.runtime-mode' = 'streaming';";
const TICKS = `CREATE TABLE ticks (k INT, ts AS LOCALTIMESTAMP, WATERMARK FOR ts AS ts) WITH (
  'connector' = 'datagen', 'rows-per-second' = '50', 'fields.k.min' = '1', 'fields.k.max' = '3');`;
const COUNTING = `${STREAMING} ${TICKS}
  CREATE TABLE nowhere (k INT, n BIGINT) WITH ('connector' = 'blackhole');
  INSERT INTO nowhere SELECT k, COUNT(*) FROM ticks GROUP BY k, TUMBLE(ts, INTERVAL '1' SECOND);`;

const button = (within: Page | Locator, name: string) => within.getByRole("button", { name, exact: true });
const link = (page: Page, name: string) => page.getByRole("link", { name, exact: true }).first();
const card = (page: Page, name: string | RegExp) => page.getByRole("region", { name, exact: true });
const textOf = (locator: Locator) => expect.poll(() => locator.innerText(), PATIENTLY);
const cellsOf = (locator: Locator) =>
  locator.locator("tbody tr").evaluateAll((rows) => rows.map((row) => [...row.children].map((td) => td.textContent)));
const rowsOf = (locator: Locator) => expect.poll(() => cellsOf(locator), PATIENTLY);

async function runInConsole(page: Page, script: string) {
  await link(page, "SQL console").click();
  await page.getByLabel("Script").fill(script);
  await button(page, "Run").click();
}

describe.skipIf(!hasBrowser)("the dashboard", () => {
  const cluster = new TestCluster({ taskManagers: [2], env: { WEIR_TOKEN: TOKEN } });
  let browser: Browser;
  beforeAll(async () => void ([browser] = await Promise.all([launchBrowser(), cluster.start()])));
  afterAll(() => Promise.all([browser?.close(), cluster.close()]));

  async function signIn(page: Page, token = TOKEN) {
    await page.getByLabel("Token").fill(token);
    await button(page, "Sign in").click();
    return page;
  }
  const signedIn = async () => signIn(await openPage(browser, cluster.url));

  test("asks for the token, and keeps it out of addresses and cookies", async () => {
    const page = await openPage(browser, `${cluster.url}/#/task-managers`);
    const addresses: string[] = [];
    page.on("request", (request) => addresses.push(request.url()));
    await signIn(page, "not-the-right-token");
    await textOf(page.getByRole("alert")).toBe("The job manager refused the token.");
    await signIn(page);
    await textOf(card(page, "tm-0")).toContain("0 of 2");
    await page.reload();
    await card(page, "tm-0").waitFor();
    expect([page.url(), ...addresses].join()).not.toContain(TOKEN);
    expect(await page.context().cookies()).toEqual([]);
    await button(page, "Sign out").click();
    await page.getByLabel("Token").waitFor();
    expect(await page.evaluate("sessionStorage.length + localStorage.length")).toBe(0);
  });

  test("only its files are served without the token, and not to other origins or frames", async () => {
    const statusOf = async (path: string, headers = {}) => (await call(cluster.url + path, { headers })).status;
    expect(await statusOf("/dashboard/data/cluster")).toBe(401);
    expect(await statusOf("/dashboard/missing.js")).toBe(401);
    expect(await statusOf("/", { origin: "http://127.0.0.1:1" })).toBe(403);
    const { body } = await call(`${cluster.url}/dashboard/licences.txt`, {});
    for (const library of ["preact", "uplot", "@dagrejs/dagre"]) expect(body).toContain(library);

    const other = createServer((_, response) =>
      response.setHeader("content-type", "text/html").end(`<iframe src="${cluster.url}"></iframe>`),
    );
    await new Promise<void>((resolve) => other.listen(0, "127.0.0.1", resolve));
    const page = await browser.newPage();
    onTestFinished(() => page.close().then(() => void other.close()));
    const refusal = page.waitForEvent("console", {
      predicate: (line) => /frame-ancestors/.test(line.text()),
      timeout: 0,
    });
    await page.goto(`http://127.0.0.1:${(other.address() as AddressInfo).port}`);
    expect((await refusal).type()).toBe("error");
  });

  test("shows a stream, and rescales, saves and cancels it", async () => {
    const page = await signedIn();
    const name = `${MARKUP} & co`;
    await runInConsole(
      page,
      `SET 'pipeline.name' = '${name}';
       SET 'execution.checkpointing.dir' = 'checkpoints';
       SET 's3.secret-key' = 'hunter2';
       SET 'jobmanager.adaptive-scheduler.executing.cooldown-after-rescaling' = '0 s';
       SET 'job.autoscaler.enabled' = 'true';
       SET 'job.autoscaler.scaling.enabled' = 'false';
       SET 'job.autoscaler.policy' = 'schedule';
       SET 'job.autoscaler.schedule' = '00:00 = 3';
       ${COUNTING}`,
    );
    const id = (await link(page, "Open the job").getAttribute("href"))!.split("/").at(-1);
    const history = async () => (await cluster.rest(`/dashboard/data/jobs/${id}/history`)).samples;
    await expect.poll(async () => (await history()).at(-2)?.inPerSecond, PATIENTLY).toBeGreaterThan(0);

    await link(page, "Jobs").click();
    await link(page, name).click();
    await textOf(page.locator("h1")).toBe(name);
    await textOf(page.locator(".vertex").first()).toMatch(/Scan ticks.*Busy\s+\d+%.*\/s in/s);
    expect(await page.locator(".drawing .region").allTextContents()).toEqual(["Region 0"]);
    expect(await page.locator(".edge.pipelined").count()).toBe(1);
    await textOf(page.getByRole("figure", { name: "Throughput" })).toMatch(/In [1-9][\d.]*\/s/);
    await textOf(page.getByRole("figure", { name: "Watermark" })).toMatch(/Lowest .*\d\d:\d\d:\d\d/);
    await expect.poll(() => page.locator(".chart canvas").count(), PATIENTLY).toBe(3);
    expect(await page.locator("main img").count()).toBe(0);

    await button(page, "Rescale…").click();
    await page.getByLabel("Parallelism of vertex 1").fill("2");
    await button(page, "Rescale").click();
    await page.locator(".vertex").last().click();
    const places = async () => (await cellsOf(card(page, "Tasks of vertex 1"))).map((cells) => cells[2]).sort();
    await expect.poll(places, PATIENTLY).toEqual(["tm-0, slot 0", "tm-0, slot 1"]);
    await link(page, "Scaling").click();
    await textOf(card(page, "Rescales")).toMatch(/Vertex 1: 1 → 2.*changed over REST/s);
    await textOf(card(page, "Autoscaler's decisions")).toMatch(/Advised.*→ 3.*schedule/is);

    await button(page, "Savepoint…").click();
    await page.getByLabel("Directory").fill("nowhere://folder");
    await button(page, "Take savepoint").click();
    await textOf(page.getByRole("dialog").getByRole("alert")).toContain("savepoint's directory");
    await page.getByLabel("Directory").fill("saved");
    await button(page, "Take savepoint").click();
    const path = (await page.getByText("The savepoint is in").innerText()).replace("The savepoint is in ", "");
    expect(existsSync(path)).toBe(true);
    await link(page, "Checkpoints").click();
    await rowsOf(card(page, "Latest checkpoints")).toContainEqual(expect.arrayContaining(["Savepoint", path]));

    await link(page, "Options").click();
    await rowsOf(card(page, "Options that are set")).toContainEqual(["s3.secret-key", "******"]);
    expect(JSON.stringify(await cluster.rest(`/dashboard/data/jobs/${id}`))).not.toContain("hunter2");

    await link(page, "Task managers").click();
    await textOf(card(page, "tm-0")).toMatch(/2 of 2.*WindowAggregate → Project\s+2\/2/s);
    await link(page, name).click();
    await button(page, "Cancel…").click();
    await button(page, "Cancel job").click();
    await textOf(page.locator(".job-head .badge")).toBe("Canceled");
    expect(await cluster.rest(`/jobs/${id}/status`)).toEqual({ status: "CANCELED" });
  });

  test("the console shows values as text, points at errors, and keeps to its limit", async () => {
    const page = await signedIn();
    await runInConsole(page, `SELECT '${MARKUP}' AS \`<b>\`, CAST(NULL AS INT) AS n, 1.50 AS d`);
    await rowsOf(card(page, "Result")).toEqual([[MARKUP, "NULL", "1.50"]]);
    expect(await page.locator("th").allTextContents()).toEqual(["<b>", "n", "d"]);

    await runInConsole(page, "SET 's3.secret-key' = 'hunter2'; SELECT nope");
    await textOf(page.getByRole("alert")).toMatch(/Unknown column 'nope'.*'\*{7}'; SELECT nope\n +\| {41}\^/s);
    const cursor = () => page.getByLabel("Script").evaluate((editor: HTMLTextAreaElement) => editor.selectionStart);
    await expect.poll(cursor, PATIENTLY).toBe(40);

    await runInConsole(page, `${numbersBelow(5)}; SELECT 'after'`);
    await rowsOf(card(page, "Result of statement 2")).toEqual([["after"]]);
    await textOf(card(page, "Result of statement 1").locator("header")).toContain("The first 500 rows");
  });

  test("the console keeps an updating result up to date until it is stopped", async () => {
    const page = await signedIn();
    await runInConsole(page, `${STREAMING} ${TICKS} SELECT k, COUNT(*) AS n FROM ticks GROUP BY k`);
    const result = card(page, /^Result/);
    await expect.poll(async () => (await cellsOf(result)).length, PATIENTLY).toBe(3);
    const before = await cellsOf(result);
    await link(page, "Open the job").click();
    await textOf(page.locator(".job-head .badge")).toBe("Running");
    await link(page, "SQL console").click();
    await expect.poll(async () => Number((await cellsOf(result))[0][1]), PATIENTLY).toBeGreaterThan(+before[0][1]!);
    await button(page, "Stop").click();
    await textOf(page.locator(".run-status")).toMatch(/^Stopped/);
    expect((await cellsOf(result)).map(([key]) => key).sort()).toEqual(["1", "2", "3"]);
    await button(page, "Changes").click();
    await rowsOf(result).toContainEqual(expect.arrayContaining(["-U"]));
    await link(page, "Open the job").click();
    await textOf(page.locator(".job-head .badge")).toBe("Canceled");
  });

  test("`weir run --ui` shows a batch's regions and what a failure restarted, until Ctrl-C", async () => {
    const options = {
      "rest.port": 0,
      "parallelism.default": 2,
      "execution.batch-shuffle-mode": "ALL_EXCHANGES_BLOCKING",
      "chaos.mean-time-between-failures": "1 ms",
      "chaos.patience": 1,
    };
    const flags = Object.entries(options).flatMap(([key, value]) => ["-D", `${key}=${value}`]);
    const script = `CREATE TABLE t (k INT) WITH ('connector' = 'datagen', 'number-of-rows' = '200000');
      SELECT COUNT(*) AS n FROM (SELECT k % 7 FROM t GROUP BY k % 7)`;
    const run = startWeir(["run", "--ui", "--format", "csv", ...flags, "-e", script], { env: { WEIR_TOKEN: "" } });
    await run.until(() => run.stderr.includes("until Ctrl-C"), PATIENTLY.timeout);
    expect(run.stdout).toBe("n\n13\n");
    const [url] = /http:\S+/.exec(run.stderr)!;
    expect(await call(url, { headers: { host: "pages.test" } })).toMatchObject({ status: 403 });

    const page = await openPage(browser, url);
    await card(page, "Ended jobs").getByRole("link").click();
    await page.locator(".vertex").first().waitFor();
    const vertices = await page.locator(".vertex").count();
    expect(await page.locator(".drawing .region").count()).toBe(vertices);
    expect(await page.locator(".edge.blocking").count()).toBe(vertices - 1);

    await link(page, "Timeline").click();
    await button(page, "Failure 1").click();
    await page.locator(".attempt.dimmed").first().waitFor();
    const lit = await page.locator(".attempt:not(.dimmed)").evaluateAll((bars) => bars.map((bar) => bar.title));
    expect(lit).toEqual([
      expect.stringContaining("attempt 0: Failed"),
      expect.stringMatching(/attempt 1.*Restarted by failure 1, in the failed region/s),
    ]);

    await runInConsole(page, "SHOW TABLES; EXPLAIN SELECT 1");
    await textOf(page.locator(".run-status")).toMatch(/^Ran 2 statements/);
    run.child.kill("SIGINT");
    expect(await run.exited).toBe(0);
    await textOf(page.getByRole("status")).toContain("The job manager does not answer.");
  });
});

describe("weir run --ui", () => {
  test("Ctrl-C stops a stream, and the dashboard with it", async () => {
    const run = startWeir(["run", "--ui", "-D", "rest.port=0", "-e", COUNTING], { env: { WEIR_TOKEN: "" } });
    await run.until(() => run.stderr.includes("Delivery guarantee"), PATIENTLY.timeout);
    const { body } = await call(`${/http:\S+/.exec(run.stderr)![0]}/jobs`, {});
    expect(JSON.parse(body).jobs).toHaveLength(1);
    run.child.kill("SIGINT");
    expect(await run.exited).toBe(130);
  });

  test("a script's failure is told at once, and is the exit code", async () => {
    const run = startWeir(["run", "--ui", "-D", "rest.port=0", "-e", "SELECT nope"]);
    await run.until(() => run.stderr.includes("until Ctrl-C"), PATIENTLY.timeout);
    expect(run.stderr).toContain("Unknown column 'nope'");
    run.child.kill("SIGINT");
    expect(await run.exited).toBe(1);
  });

  test("it does not go with a target", async () => {
    const outcome = await weir(["run", "--ui", "--target", "http://127.0.0.1:1", "-e", "SELECT 1"]);
    expect(outcome).toMatchObject({ code: 2, stderr: expect.stringContaining("serves its own dashboard") });
  });
});
