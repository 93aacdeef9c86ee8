import { join } from "node:path";

export const FUNCTIONS = join(import.meta.dirname, "fixtures", "functions.mjs");

export const create = (name: string, path = FUNCTIONS) =>
  `CREATE OR REPLACE FUNCTION ${name} AS '${path}' LANGUAGE JAVASCRIPT;`;
