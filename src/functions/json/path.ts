import { isContainer, type JsonNode, JsonNumber, printJson } from "./document.js";

export interface JsonPath {
  /** In lax mode, what would be an error counts as finding nothing. */
  readonly isLax: boolean;
  /** A path that can match several nodes gives them as an array. */
  find(root: JsonNode): JsonNode | undefined;
}

/** Gives `undefined` for a malformed path. */
export function compileJsonPath(source: string): JsonPath | undefined {
  const [, mode, rest] = /^\s*(?:(lax|strict)\s+)?(.*)$/is.exec(source)!;
  const path = rest.trimEnd();
  try {
    const parser = new PathParser(path.startsWith("$") ? path.slice(1) : `.${path}`);
    const steps = parser.steps();
    parser.expect(/$/y);
    const isLax = mode?.toLowerCase() === "lax";
    if (isLax && steps.some((step) => step.fansOut)) return { isLax, find: (root) => follow(steps, root, root) ?? [] };
    return { isLax, find: (root) => follow(steps, root, root) };
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}

interface Step {
  /** Whether the step can match several nodes. */
  readonly fansOut: boolean;
  select(node: JsonNode, root: JsonNode): JsonNode[];
}

function follow(steps: readonly Step[], start: JsonNode, root: JsonNode): JsonNode | undefined {
  let nodes = [start];
  let fannedOut = false;
  for (const step of steps) {
    if (nodes.length === 0) break;
    nodes = nodes.length === 1 ? step.select(nodes[0], root) : nodes.flatMap((node) => step.select(node, root));
    fannedOut ||= step.fansOut;
  }
  return fannedOut ? nodes : nodes[0];
}

function childrenOf(node: JsonNode): JsonNode[] {
  return isContainer(node) ? [...node.values()] : [];
}

function descend(node: JsonNode, found: JsonNode[] = []): JsonNode[] {
  found.push(node);
  for (const child of childrenOf(node)) descend(child, found);
  return found;
}

const CHILDREN: Step = { fansOut: true, select: childrenOf };
const DESCENDANTS: Step = { fansOut: true, select: (node) => descend(node) };
const LENGTH: Step = {
  fansOut: false,
  select: (node) => (isContainer(node) ? [new JsonNumber(String(childrenOf(node).length))] : []),
};

/** Several names select one object that has only those members. */
function members(names: readonly string[]): Step {
  return {
    fansOut: false,
    select(node) {
      if (!(node instanceof Map)) return [];
      const found = names.filter((name) => node.has(name)).map((name) => [name, node.get(name) as JsonNode] as const);
      return names.length > 1 ? [new Map(found)] : found.map(([, member]) => member);
    },
  };
}

function elements(indexes: readonly number[]): Step {
  return {
    fansOut: indexes.length > 1,
    select: (node) =>
      Array.isArray(node) ? indexes.map((at) => node.at(at)).filter((item) => item !== undefined) : [],
  };
}

type Operand = (node: JsonNode, root: JsonNode) => JsonNode | undefined;
type Test = (node: JsonNode, root: JsonNode) => boolean;

/** NaN for values that have no order between them. */
function order(a: JsonNode | undefined, b: JsonNode | undefined): number {
  if (a === undefined || b === undefined) return NaN;
  if (a instanceof JsonNumber && b instanceof JsonNumber) return Number(a.text) - Number(b.text);
  if (typeof a === "string" && typeof b === "string") return a < b ? -1 : Number(a > b);
  return printJson(a) === printJson(b) ? 0 : NaN;
}

const COMPARISONS: Readonly<Record<string, (order: number) => boolean>> = {
  "==": (order) => order === 0,
  "!=": (order) => order !== 0,
  "<": (order) => order < 0,
  "<=": (order) => order <= 0,
  ">": (order) => order > 0,
  ">=": (order) => order >= 0,
};

const MAX_DEPTH = 100;

class PathParser {
  private offset = 0;
  private depth = 0;

  constructor(private readonly source: string) {}

  steps(): Step[] {
    const steps: Step[] = [];
    for (let opening; (opening = this.take(/\.{0,2}\[|\.{1,2}/y)?.[0]);) {
      if (opening.startsWith("..")) steps.push(DESCENDANTS);
      steps.push(opening.endsWith("[") ? this.bracketed() : this.dotted());
    }
    return steps;
  }

  expect(token: RegExp): RegExpExecArray {
    const match = this.take(token);
    if (!match) throw new SyntaxError("unexpected character");
    return match;
  }

  private take(token: RegExp): RegExpExecArray | null {
    token.lastIndex = this.offset;
    const match = token.exec(this.source);
    if (match) this.offset = token.lastIndex;
    return match;
  }

  private dotted(): Step {
    if (this.take(/\*/y)) return CHILDREN;
    if (this.take(/(?:length|size)\(\)/y)) return LENGTH;
    return members([this.expect(this.depth === 0 ? /[^.[( ]+/y : /[^.[\]() =!<>&|]+/y)[0]]);
  }

  private bracketed(): Step {
    if (this.take(/\s*\*\s*\]/y)) return CHILDREN;
    const range = this.take(/\s*(-?\d+)?\s*:\s*(-?\d+)?\s*\]/y);
    if (range) {
      const [start, end] = [Number(range[1] ?? 0), Number(range[2] ?? Infinity)];
      return { fansOut: true, select: (node) => (Array.isArray(node) ? node.slice(start, end) : []) };
    }
    const indexes = this.take(/(\s*-?\d+\s*(?:,\s*-?\d+\s*)*)\]/y);
    if (indexes) return elements(indexes[1].split(",").map(Number));
    const step = this.take(/\s*\?/y) ? this.filter() : this.names();
    this.expect(/\s*\]/y);
    return step;
  }

  private names(): Step {
    const names: string[] = [];
    do names.push(this.quoted());
    while (this.take(/\s*,/y));
    return members(names);
  }

  private quoted(): string {
    return this.expect(/\s*(['"])((?:\\.|(?!\1)[^\\])*)\1/sy)[2].replace(/\\(.)/gs, "$1");
  }

  private filter(): Step {
    const test = this.condition();
    return {
      fansOut: true,
      select: (node, root) => (Array.isArray(node) ? node : [node]).filter((item) => test(item, root)),
    };
  }

  private disjunction(): Test {
    const alternatives: Test[][] = [];
    do {
      alternatives.push([]);
      do alternatives.at(-1)!.push(this.condition());
      while (this.take(/\s*&&/y));
    } while (this.take(/\s*\|\|/y));
    return (node, root) => alternatives.some((tests) => tests.every((test) => test(node, root)));
  }

  private condition(): Test {
    if (++this.depth > MAX_DEPTH) throw new SyntaxError("nested too deeply");
    const isNegated = this.take(/\s*!/y) !== null;
    const isGroup = this.take(/\s*\(/y) !== null;
    const test = isGroup ? this.disjunction() : this.comparison();
    if (isGroup) this.expect(/\s*\)/y);
    this.depth--;
    return isNegated ? (node, root) => !test(node, root) : test;
  }

  private comparison(): Test {
    const left = this.operand();
    const operator = this.take(/\s*([=!]=|[<>]=?)/y)?.[1];
    if (!operator) return (node, root) => left(node, root) !== undefined;
    const right = this.operand();
    return (node, root) => COMPARISONS[operator](order(left(node, root), right(node, root)));
  }

  private operand(): Operand {
    const start = this.take(/\s*([@$])/y)?.[1];
    if (start) {
      const steps = this.steps();
      return (node, root) => follow(steps, start === "@" ? node : root, root);
    }
    const [, digits, word] = this.take(/\s*(?:(-?\d+(?:\.\d+)?)|(true|false|null))/y) ?? [];
    const value = digits ? new JsonNumber(digits) : word ? (JSON.parse(word) as boolean | null) : this.quoted();
    return () => value;
  }
}
