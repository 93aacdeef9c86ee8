import { cpSync, readdirSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { syncFolder, syncNow } from "../../src/common/local-files.js";
import { LocalLock } from "../../src/runtime/storage/local-lock.js";
import { parseLocation } from "../../src/runtime/storage/location.js";
import { temporaryDirectory } from "../support/sessions.js";
import { testStorage } from "./contract.js";

describe("a folder", () => testStorage(() => ({ folder: temporaryDirectory(), settings: {} })));

test("a lock of version 1 is read, and gives way to a later leader", async () => {
  const folder = temporaryDirectory();
  cpSync(new URL("fixtures/local-lock-v1", import.meta.url), folder, { recursive: true });
  await (await LocalLock.acquire(folder, "job", { cluster: "weir", term: 3 })).release();
  expect(readdirSync(folder)).toEqual([]);
});

test("a lock of a later version is not overlooked", async () => {
  const folder = temporaryDirectory();
  writeFileSync(`${folder}/_lock2-someone`, "");
  await expect(LocalLock.acquire(folder, "job")).rejects.toThrow("has version 2, and this Weir reads up to 1");
  expect(readdirSync(folder)).toEqual(["_lock2-someone"]);
});

test("locations have one spelling, and a refusal shows no password", () => {
  const parse = (text: string) => parseLocation(text, "The folder", "/base");
  expect(["a/../b", "file:///c", "s3a://bucket//d/e/", "s3://bucket"].map(parse)).toEqual([
    "/base/b",
    "/c",
    "s3://bucket/d/e",
    "s3://bucket",
  ]);
  expect(() => parse("s3://bucket/a/../b")).toThrow("S3 has no folders named . or ..");
  expect(() => parse("s3://key:secret@bucket/a")).toThrow("'s3://******@bucket/a': expected s3://bucket/folder");
});

// Like some shared folders, /proc answers an fsync with EINVAL.
test.runIf(process.platform === "linux")(
  "a folder that cannot be flushed is no error, but a missing one is",
  async () => {
    await syncFolder("/proc");
    syncNow("/proc");
    const missing = `${temporaryDirectory()}/missing`;
    await expect(syncFolder(missing)).rejects.toThrow("ENOENT");
    expect(() => syncNow(missing)).toThrow("ENOENT");
  },
);
