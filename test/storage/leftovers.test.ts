import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { freePort } from "../../scripts/kafka/broker.js";
import { StoredCatalog } from "../../src/client/stored-catalog/stored-catalog.js";
import { DRAFT_PREFIX, ownerSuffix } from "../../src/common/leftovers.js";
import { RecordStore } from "../../src/server/jobs/record-store.js";
import { PATIENTLY } from "../support/cluster.js";
import { startWeir } from "../support/processes.js";
import { temporaryDirectory } from "../support/sessions.js";

const STARTS: [string, string, (root: string, folder: string) => unknown][] = [
  ["a catalog", DRAFT_PREFIX, (_, folder) => new StoredCatalog(folder)],
  ["a job manager", DRAFT_PREFIX, (root) => RecordStore.open({ "high-availability.storageDir": root }, 0)],
  [
    "a task manager",
    "weir-",
    async (_, folder) =>
      startWeir(["taskmanager", `--jobmanager=http://127.0.0.1:${await freePort()}`, `-Dio.tmp.dirs=${folder}`]),
  ],
];

test.runIf(process.platform === "linux").each(STARTS)(
  "%s starts by removing only a dead process's files",
  async (_, prefix, start) => {
    const root = temporaryDirectory();
    const folder = join(root, "default", "jobs");
    mkdirSync(folder, { recursive: true });
    // A process that had this one's id, and was born at another time.
    const dead = `${ownerSuffix()}0`;
    const kept = [`${prefix}a${ownerSuffix()}`, `${prefix}a-of-elsewhere-99999999-0`, `mine${dead}`].sort();
    for (const name of [...kept, `${prefix}b${dead}`]) writeFileSync(join(folder, name), "");
    await start(root, folder);
    await expect.poll(() => readdirSync(folder).sort(), PATIENTLY).toEqual(kept);
  },
);
