// Takes a job's lock when told to, says how that went, and then waits to be killed.
import { once } from "node:events";
import { JobLock } from "../../../src/runtime/checkpoint/job-lock.js";

process.stdout.write("ready");
await once(process.stdin, "data");
process.stdout.write(
  await JobLock.acquire(process.argv[2], "job").then(
    () => "held",
    (error) => error.message,
  ),
);
