import { createRequire } from "node:module";

export const VERSION = (createRequire(import.meta.url)("weir-sql/package.json") as { version: string }).version;
