// Takes a job's lock when told to, says how that went, and then waits to be killed.
import { once } from "node:events";
import { LocalLock } from "../../../src/runtime/storage/local-lock.js";

process.stdout.write("ready");
await once(process.stdin, "data");
process.stdout.write(
  await LocalLock.acquire(process.argv[2], "job").then(
    () => "held",
    (error) => error.message,
  ),
);
