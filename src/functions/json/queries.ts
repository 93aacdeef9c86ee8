import { DataError } from "../../common/errors.js";
import { arrayOf, BOOLEAN, isText, type SqlType, STRING } from "../../data/types.js";
import type { Value } from "../../data/value.js";
import { excerpt } from "../characters.js";
import { prepared, remembering, scalar, warningOnce } from "../define.js";
import type { FunctionContext, Implementation, ScalarFunction, Signature, TypedCall } from "../definition.js";
import { anything, keyword, text, typeWitness } from "../parameters.js";
import { canCast, conversion } from "../scalar/conversions.js";
import { looselyAs } from "../typing.js";
import { isContainer, type JsonNode, parseJson, printJson } from "./document.js";
import { compileJsonPath } from "./path.js";

type Outcome =
  | { readonly kind: "found"; readonly node: NonNullable<JsonNode> }
  | { readonly kind: "empty" | "error"; readonly reason: string };

type Search = (json: string, path: string, wanted?: "scalar" | "container") => Outcome;

/** Several calls usually pick from the same document, so the last one stays parsed. */
let last: { readonly json: string; readonly root: JsonNode | undefined } | undefined;

function rootOf(json: string): JsonNode | undefined {
  if (last?.json !== json) last = { json, root: parseJson(json) };
  return last.root;
}

function searcher(context: FunctionContext): Search {
  const warn = warningOnce(context);
  const compile = remembering((source) => {
    const path = compileJsonPath(source);
    if (!path) warn(`${excerpt(source)} is not a supported JSON path, so ON ERROR applies.`);
    return path;
  });
  return (json, source, wanted) => {
    const path = compile(source);
    if (!path) return { kind: "error", reason: "the path is malformed" };
    const kind = path.isLax ? "empty" : "error";
    const root = rootOf(json);
    if (root === undefined) return { kind, reason: "the text is not JSON" };
    const node = path.find(root);
    if (node === undefined || node === null) return { kind, reason: "there is no value" };
    if (wanted === "scalar" && isContainer(node)) return { kind, reason: "the value is an array or object" };
    if (wanted === "container" && !isContainer(node)) return { kind, reason: "the value is no array or object" };
    return { kind: "found", node };
  };
}

function fail(name: string, json: string, path: string, reason: string): never {
  throw new DataError(`${name} failed at the path ${excerpt(path)} of ${excerpt(json)}: ${reason}.`);
}

function jsonExists(_call: TypedCall, context: FunctionContext): Implementation {
  const search = searcher(context);
  return (onError: string, json: string, path: string) => {
    const outcome = search(json, path);
    if (outcome.kind !== "error") return outcome.kind === "found";
    if (onError === "ERROR") fail("JSON_EXISTS", json, path, outcome.reason);
    return onError === "UNKNOWN" ? null : onError === "TRUE";
  };
}

const unquoted = (node: JsonNode): string => (typeof node === "string" ? node : printJson(node));

function typeValue(types: readonly SqlType[]): Signature | undefined {
  const result = types[4];
  if (!canCast(STRING, result) || !types.slice(5).every((type) => canCast(type, result))) return undefined;
  return { parameters: types.map((type, index) => (index < 5 ? type : looselyAs(result, type))), result };
}

function jsonValue({ result }: TypedCall, context: FunctionContext): Implementation {
  const search = searcher(context);
  const convert = conversion(STRING, result, context.timeZone)!;
  return (onEmpty: string, onError: string, json: string | null, path: string | null, ...rest: Value[]) => {
    if (json === null || path === null) return null;
    let outcome = search(json, path, "scalar");
    if (outcome.kind === "found") {
      try {
        return convert(unquoted(outcome.node) as never);
      } catch (error) {
        if (!(error instanceof DataError)) throw error;
        outcome = { kind: "error", reason: `the value is no ${result.kind}` };
      }
    }
    const [, emptyDefault, errorDefault] = rest;
    const [behaviour, fallback] = outcome.kind === "empty" ? [onEmpty, emptyDefault] : [onError, errorDefault];
    if (behaviour === "ERROR") fail("JSON_VALUE", json, path, outcome.reason);
    return behaviour === "DEFAULT" ? fallback : null;
  };
}

function typeQuery([, , , , , result]: readonly SqlType[]): SqlType | undefined {
  if (result.kind === "ARRAY") return isText(result.element) ? arrayOf(STRING) : undefined;
  return isText(result) ? STRING : undefined;
}

function jsonQuery({ result }: TypedCall, context: FunctionContext): Implementation {
  const search = searcher(context);
  const asArray = result.kind === "ARRAY";
  return (wrapper: string, onEmpty: string, onError: string, json: string | null, path: string | null) => {
    if (json === null || path === null) return null;
    let outcome = search(json, path, wrapper === "WITHOUT" ? "container" : undefined);
    if (outcome.kind === "found") {
      const wraps = wrapper === "UNCONDITIONAL" || (wrapper === "CONDITIONAL" && !Array.isArray(outcome.node));
      const node = wraps ? [outcome.node] : outcome.node;
      if (!asArray) return printJson(node);
      if (Array.isArray(node)) return node.map((item) => (item === null ? null : unquoted(item)));
      outcome = { kind: "error", reason: "the value is no array" };
    }
    const behaviour = outcome.kind === "empty" ? onEmpty : onError;
    if (behaviour === "NULL") return null;
    if (behaviour === "EMPTY ARRAY") return asArray ? [] : "[]";
    return behaviour === "EMPTY OBJECT" && !asArray ? "{}" : fail("JSON_QUERY", json, path, outcome.reason);
  };
}

function isJson(kind: string, json: string | null): boolean {
  const root = json === null ? undefined : rootOf(json);
  if (root === undefined) return false;
  return kind === "VALUE" || kind === (Array.isArray(root) ? "ARRAY" : root instanceof Map ? "OBJECT" : "SCALAR");
}

function unquote(json: string): string {
  const root = json.startsWith('"') && json.endsWith('"') ? parseJson(json) : undefined;
  return typeof root === "string" ? root : json;
}

const acceptsNulls = true;
const fallback = { ...anything, hidden: true };

export const jsonQueries: readonly ScalarFunction[] = [
  scalar("IS JSON", [keyword, text], BOOLEAN, isJson, { acceptsNulls, usage: "text IS JSON" }),
  scalar("JSON_EXISTS", [keyword, text, text], BOOLEAN, prepared(jsonExists)),
  scalar(
    "JSON_VALUE",
    [keyword, keyword, text, text, typeWitness, fallback, fallback],
    typeValue,
    prepared(jsonValue),
    {
      acceptsNulls,
      usage: "JSON_VALUE(text, text [RETURNING type]) with a type that the text and any DEFAULT can be cast to",
    },
  ),
  scalar("JSON_QUERY", [keyword, keyword, keyword, text, text, typeWitness], typeQuery, prepared(jsonQuery), {
    acceptsNulls,
    usage: "JSON_QUERY(text, text [RETURNING STRING | ARRAY<STRING>])",
  }),
  scalar("JSON_UNQUOTE", [text], STRING, unquote),
];
