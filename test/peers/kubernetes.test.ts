import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, onTestFailed, onTestFinished, test, vi } from "vitest";
import { describeKafka, sharedKafka } from "../support/kafka.js";
import { ControlPlane, KUBERNETES } from "../support/kubernetes/control-plane.js";
import { Node } from "../support/kubernetes/node.js";
import { startWeir, weir } from "../support/processes.js";
import { temporaryDirectory } from "../support/sessions.js";

const until = <T>(check: () => T) => vi.waitFor(check, { timeout: 120_000, interval: 200 });
const defines = (settings) => Object.entries(settings).flatMap(([key, value]) => ["-D", `${key}=${value}`]);

const ENDLESS = `
  CREATE TABLE numbers (n INT) WITH ('connector' = 'datagen', 'rows-per-second' = '20');
  CREATE TABLE nowhere (n INT) WITH ('connector' = 'blackhole');
  INSERT INTO nowhere SELECT n FROM numbers;`;

let plane: ControlPlane;

/** Applies what `weir kubernetes` prints to a new namespace. The cluster is called "job". */
async function apply(namespace: string, script: string, flags: string[] = []) {
  const cwd = temporaryDirectory();
  writeFileSync(join(cwd, "job.sql"), script);
  const [printed] = await Promise.all([
    weir(["kubernetes", "job.sql", ...flags], { cwd }),
    plane.createNamespace(namespace),
  ]);
  expect(printed.code, printed.stderr).toBe(0);
  const kubectl = (...args: string[]) => plane.kubectl([...args, "--namespace", namespace], printed.stdout);
  await kubectl("apply", "--validate=strict", "--warnings-as-errors", "-f", "-");
  const get = (path: string, group = "api/v1") => plane.request("GET", `/${group}/namespaces/${namespace}/${path}`);
  const secret = async (name: string, key: string) =>
    Buffer.from((await get(`secrets/${name}`)).data[key], "base64").toString();
  const pods = async (component: string): Promise<string[]> =>
    (await get(`pods?labelSelector=app.kubernetes.io/component=${component}`)).items.map(
      ({ metadata }) => metadata.name,
    );
  const conditions = async () =>
    (await get("jobs/job", "apis/batch/v1")).status.conditions?.map(({ type }) => type) ?? [];
  return { kubectl, get, secret, pods, conditions };
}

/** Also runs its pods. */
async function deploy(namespace: string, script: string, flags: string[] = []) {
  const applied = await apply(namespace, script, flags);
  const node = new Node(plane, namespace);
  onTestFinished(() => node.stop());
  onTestFailed(() => console.error(node.logs));
  await node.start();
  const url = `http://${node.serviceAddress}:8081`;
  const rest = async (path: string, method = "GET", body?: object) => {
    const authorization = `Bearer ${await applied.secret("job-token", "token")}`;
    const headers = { authorization, connection: "close", ...(body && { "content-type": "application/json" }) };
    const response = await fetch(url + path, {
      method,
      headers,
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(5000),
    });
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  };
  const runningJob = (): Promise<string> =>
    until(async () => {
      const { jobs } = await rest("/jobs/overview");
      expect(jobs).toMatchObject([{ state: "RUNNING" }]);
      return jobs[0].jid;
    });
  return { ...applied, node, url, rest, runningJob };
}

describe.skipIf(KUBERNETES === null)("on Kubernetes", { timeout: 400_000 }, () => {
  beforeAll(() => (plane = new ControlPlane()).start());
  afterAll(() => plane.stop());

  test("the manifests are accepted, keep the user's text, and grant nothing beyond the cluster's own objects", async () => {
    const script = `SELECT '\n---\nkind: Pod # \t$(POD_IP) é 😀  \n\n...\n"\\';\n`;
    const name = " yes\r\n\u0085\u2028\u007f: $(POD_IP) $$ ";
    const flags = [
      "--standby=1",
      "--claim=shared",
      "--env-from=aws",
      "--namespace=text",
      ...defines({ "pipeline.name": name }),
    ];
    const { kubectl, secret } = await apply("text", script, flags);
    expect([await secret("job-job", "job.sql"), await secret("job-job", "WEIR_OPTION_1")]).toEqual([script, name]);

    const may = async (namespace: string, verb: string, resource: string, name?: string, group = "") => {
      const spec = {
        user: "system:serviceaccount:text:job",
        resourceAttributes: { namespace, verb, resource, name, group },
      };
      return (await plane.request("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", { spec })).status
        .allowed;
    };
    expect(await may("text", "get", "secrets", "job-token")).toBe(true);
    expect(await may("text", "get", "secrets", "aws")).toBe(false);
    expect(await may("text", "update", "leases", "another", "coordination.k8s.io")).toBe(false);
    expect(await may("default", "create", "pods")).toBe(false);
    await kubectl("delete", "-f", "-");
  });

  test("pods come and go with the job's need, and an ended job stays ended", async () => {
    const settings = {
      "parallelism.default": 1,
      "resourcemanager.taskmanager-timeout": "500 ms",
      "execution.checkpointing.dir": "checkpoints",
      "high-availability.kubernetes.leader-election.lease-duration": "1 h",
      "high-availability.kubernetes.leader-election.renew-deadline": "50 min",
      "high-availability.kubernetes.leader-election.retry-period": "500 ms",
    };
    const { node, url, rest, runningJob, kubectl, get, pods, conditions, secret } = await deploy("need", ENDLESS, [
      ...["--standby=2", "--claim=shared"],
      ...defines(settings),
    ]);
    const job = `/jobs/${await runningJob()}`;
    const runsAt = (parallelism: number) =>
      until(async () => {
        expect(await rest(job)).toMatchObject({ state: "RUNNING", vertices: [{ parallelism }] });
        const ids = (await rest("/taskmanagers")).taskmanagers.map(({ id }) => id).sort();
        expect(ids).toHaveLength(parallelism);
        expect(await pods("taskmanager")).toEqual(ids);
        return ids;
      });
    const [vertex] = (await rest(job)).vertices;
    const require = (upperBound: number) =>
      rest(`${job}/resource-requirements`, "PUT", { [vertex.id]: { parallelism: { lowerBound: 1, upperBound } } });

    await runsAt(1);
    await require(2);
    await runsAt(2);
    await require(1);
    const [last] = await runsAt(1);
    node.pods.find(({ name }) => name === last).child.kill("SIGKILL");
    await until(async () => expect(await runsAt(1)).not.toContain(last));

    const token = await secret("job-token", "token");
    expect((await fetch(`${url}/overview`)).status).toBe(401);
    expect(JSON.stringify(await get("pods")) + node.logs).not.toContain(token);
    await kubectl("apply", "-f", "-");
    expect(await secret("job-token", "token")).toBe(token);

    // An evicted leader hands over without the hour's wait.
    const leaders = () => node.pods.filter(({ log }) => log.includes("Elected leader"));
    const [evicted] = leaders();
    await kubectl("delete", "pod", evicted.name, "--wait=false");
    await until(() => expect([evicted.exitCode, leaders().length]).toEqual([143, 2]));
    await runsAt(1);

    await rest(job, "PATCH");
    await until(async () => expect(await conditions()).toContain("Complete"));
    expect([leaders().length, await pods("taskmanager")]).toEqual([2, []]);
    expect(node.logs).toContain("The job has already ended, with exit code 0");

    // The Role has all that was asked for, and nothing else.
    const { rules } = await get("roles/job", "apis/rbac.authorization.k8s.io/v1");
    const granted = rules.flatMap(({ verbs, resources }) =>
      verbs.flatMap((verb) => resources.map((each) => `${verb} ${each}`)),
    );
    const requests = plane.requestsFrom("need");
    expect(requests.filter(({ code }) => code === 403)).toEqual([]);
    expect(new Set(requests.map(({ what }) => what))).toEqual(new Set(granted));
  });

  test("a script that fails is not run again, unless it is applied anew", async () => {
    const { node, kubectl, conditions } = await deploy("fails", "SELECT missing;");
    await until(async () => expect(await conditions()).toContain("Failed"));
    expect(node.pods).toMatchObject([{ exitCode: 1, log: expect.stringContaining("Unknown column 'missing'") }]);
    await kubectl("delete", "job", "job");
    await kubectl("apply", "-f", "-");
    await until(() => expect(node.pods[1]?.log).toContain("Unknown column 'missing'"));
  });

  test("without the manifests, a job manager makes its Lease and pods, and the next leader cleans up after it", async () => {
    await plane.createNamespace("by-hand", "privileged");
    const settings = {
      "high-availability.type": "kubernetes",
      "high-availability.kubernetes.leader-election.lease-duration": "2 min",
      "high-availability.kubernetes.leader-election.renew-deadline": "1 min",
      "resourcemanager.provider": "kubernetes",
      "resourcemanager.previous-worker.recovery.timeout": "0 s",
      "kubernetes.config.file": plane.adminKubeconfig,
      "kubernetes.namespace": "by-hand",
      "kubernetes.cluster-id": "shared",
      "kubernetes.container.image.ref": "weir:test",
    };
    const start = (more) => startWeir(["jobmanager", "--port=0", ...defines({ ...settings, ...more })]);
    const pods = async () => (await plane.request("GET", "/api/v1/namespaces/by-hand/pods")).items;

    const first = start({ "slotmanager.number-of-slots.min": 2, "taskmanager.numberOfTaskSlots": 2 });
    await until(async () => expect(await pods()).toMatchObject([{ spec: { containers: [{ image: "weir:test" }] } }]));
    first.child.kill("SIGTERM");
    await first.exited;
    expect(await pods()).toHaveLength(1);

    const second = start({});
    await until(async () => expect(await pods()).toEqual([]));
    await second.until(() => /epoch 2[^]*because it did not register in time/.test(second.stderr));
  });

  describeKafka("with standbys", () => {
    test("output is exactly once through a leader that is stopped and continued, and one that is killed", async () => {
      const kafka = await sharedKafka();
      const [input, output] = [await kafka.createTopic(), await kafka.createTopic()];
      const options = `'connector' = 'kafka', 'properties.bootstrap.servers' = '${kafka.brokers}', 'format' = 'raw'`;
      const script = `
        CREATE TABLE words (word STRING, seen AS PROCTIME()) WITH (${options}, 'topic' = '${input}');
        CREATE TABLE firsts (word STRING) WITH (${options}, 'topic' = '${output}', 'sink.delivery-guarantee' = 'exactly-once');
        INSERT INTO firsts
        SELECT word FROM (SELECT word, ROW_NUMBER() OVER (PARTITION BY word ORDER BY seen) AS n FROM words) WHERE n = 1;`;
      const settings = {
        "parallelism.default": 1,
        "execution.checkpointing.dir": "checkpoints",
        "execution.checkpointing.interval": "300 ms",
        "heartbeat.timeout": "5 s",
        "high-availability.kubernetes.leader-election.lease-duration": "7 s",
        "high-availability.kubernetes.leader-election.renew-deadline": "6 s",
        "high-availability.kubernetes.leader-election.retry-period": "500 ms",
      };
      const { node, rest, runningJob, kubectl, pods } = await deploy("standby", script, [
        "--standby=2",
        "--claim=shared",
        ...defines(settings),
      ]);

      // Each word comes again much later, so lost state would show as well as a repeated transaction.
      let [count, isFeeding] = [0, true];
      const feeding = (async () => {
        for (; isFeeding; await sleep(100)) await kafka.produce(input, [`w${count}`, `w${count++ >> 1}`]);
      })();
      const stopFeeding = () => ((isFeeding = false), feeding);
      onTestFinished(stopFeeding);

      const leaderOf = (epoch: number) =>
        vi.waitUntil(() => node.pods.find(({ log }) => log.includes(`Elected leader, with epoch ${epoch}`)), 120_000);
      const makesProgress = async () => {
        const path = `/jobs/${await runningJob()}/checkpoints`;
        const completed = async () => (await rest(path)).counts.completed;
        const before = await until(completed);
        await until(async () => expect(await completed()).toBeGreaterThan(before + 2));
      };

      const first = await leaderOf(1);
      await makesProgress();
      const taskManagers = await pods("taskmanager");
      first.child.kill("SIGSTOP");
      const second = await leaderOf(2);
      await makesProgress();
      first.child.kill("SIGCONT");
      await until(() => expect(first.exitCode).toBe(75));
      expect(first.log.trimEnd().split("\n").at(-1)).toContain("No longer the leader");
      await makesProgress();

      second.child.kill("SIGKILL");
      await leaderOf(3);
      await makesProgress();
      expect(await pods("taskmanager"), "adopted by each leader").toEqual(taskManagers);

      await stopFeeding();
      const committed = async () => (await kafka.readCommitted(output, { leaveOpen: true })).map(({ value }) => value);
      await makesProgress();
      const words = await until(async () => {
        const found = await committed();
        expect(found).toContain(`w${count - 1}`);
        return found;
      });
      expect(words).toEqual(Array.from({ length: count }, (_, index) => `w${index}`));

      // With nobody left to delete them, it is their owner references that take the task managers away.
      for (const { child } of node.running("jobmanager")) child.kill("SIGSTOP");
      await kubectl("delete", "job", "job");
      await until(async () => expect(await pods("taskmanager")).toEqual([]));
    });
  });
});
