import { didYouMean } from "../../common/nearest.js";
import { shown } from "../../functions/from-row-value.js";
import type { Exports } from "../../functions/user/import-module.js";
import type { UserFunction } from "../../functions/user/user-function.js";

/** What an export says about itself, with its types still as text. */
export interface Declaration extends Pick<UserFunction, "kind" | "exportName" | "acceptsNulls" | "deterministic"> {
  readonly parameters: readonly string[];
  /** Its `returns` or `columns`. */
  readonly result: string;
}

export interface WantedExport {
  readonly functionName: string;
  readonly exportName: string | null;
}

/** Each kind is told by the first of its methods. */
const KINDS = [
  { kind: "scalar", result: "returns", methods: ["evaluate"], optional: [], flags: ["deterministic"] },
  { kind: "table", result: "columns", methods: ["rows"], optional: [], flags: ["deterministic"] },
  {
    kind: "aggregate",
    result: "returns",
    methods: ["add", "create", "result"],
    optional: ["retract", "merge"],
    flags: [],
  },
] as const;

/** Holds an export to the contract. An error's message completes "The function cannot be loaded: …". */
export function declarationOf(exports: Exports, wanted: WantedExport): Declaration {
  const exportName = exportNameFor(Object.keys(exports), wanted);
  const fail = (predicate: string): never => {
    throw new Error(`the export '${exportName}' ${predicate}`);
  };
  const exported = exports[exportName] as Exports;
  const [shape, ...others] = KINDS.filter(
    ({ methods }) => typeof exported === "object" && exported !== null && methods[0] in exported,
  );
  if (shape === undefined || others.length > 0) {
    const example = '{ parameters: ["INT"], returns: "INT", evaluate: (x) => x + 1 }';
    fail(`must be an object with one of the methods 'evaluate', 'rows' and 'add', such as ${example}`);
  }
  const flags = ["acceptsNulls", ...shape.flags];
  const known = ["parameters", shape.result, ...shape.methods, ...shape.optional, ...flags];
  const unknown = Object.keys(exported).find((key) => !known.includes(key));
  if (unknown !== undefined) {
    fail(`has the unknown key '${unknown}'.${didYouMean(unknown, known) || ` There are: ${known.join(", ")}`}`);
  }
  const expect = (key: string, what: string, test: (value: unknown) => boolean): void => {
    if (!test(exported[key])) fail(`needs ${what} as '${key}', not ${shown(exported[key])}`);
  };
  const isText = (value: unknown): boolean => typeof value === "string";
  expect("parameters", "an array of SQL types", (value) => Array.isArray(value) && value.every(isText));
  expect(shape.result, shape.kind === "table" ? "names with SQL types" : "a SQL type", isText);
  for (const key of flags) expect(key, "true or false", (value) => value === undefined || typeof value === "boolean");
  for (const key of [...shape.methods, ...shape.optional.filter((name) => name in exported)]) {
    expect(key, "a function that is not async", (value) =>
      /^\[object (Generator)?Function\]$/.test(Object.prototype.toString.call(value)),
    );
  }
  return {
    kind: shape.kind,
    exportName,
    parameters: [...(exported.parameters as string[])],
    result: exported[shape.result] as string,
    acceptsNulls: exported.acceptsNulls === true,
    deterministic: exported.deterministic !== false,
  };
}

/** `word_count` finds `wordCount` too. */
function exportNameFor(names: readonly string[], { functionName, exportName }: WantedExport): string {
  const folded = (name: string): string => name.toLowerCase().replaceAll("_", "");
  const alike = names.filter((name) => folded(name) === folded(functionName));
  const candidates = exportName !== null ? [exportName] : [functionName, alike.length === 1 ? alike[0] : "default"];
  const found = candidates.find((name) => names.includes(name));
  if (found !== undefined) return found;
  const advice =
    names.length === 0 ? "It exports nothing" : `Add '#' and one of these to the path: ${names.join(", ")}`;
  throw new Error(`it has no export '${exportName ?? functionName}'. ${advice}`);
}
