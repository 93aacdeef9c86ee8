import { claimHeap } from "../../data/heap.js";

/** Keeps its digits, which a JavaScript number would lose. */
export class JsonNumber {
  constructor(readonly text: string) {}
}

export type JsonNode = null | boolean | string | JsonNumber | JsonNode[] | Map<string, JsonNode>;

export function isContainer(node: JsonNode): node is JsonNode[] | Map<string, JsonNode> {
  return Array.isArray(node) || node instanceof Map;
}

const MAX_DEPTH = 1000;
/** An empty `Map`, which is the largest node. */
const NODE_BYTES = 200;
const NUMBER_OR_WORD = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null/y;
const PLAIN_STRING = /"[ !#-[\]-\uffff]*"/y;

/** Gives `undefined` for text that is not JSON. */
export function parseJson(text: string): JsonNode | undefined {
  const parser = new Parser(text);
  const node = parser.value(0);
  return parser.peek() === undefined ? node : undefined;
}

/** Reports failure by `undefined`, since bad documents may be common and throwing is slow. */
class Parser {
  private offset = 0;

  constructor(private readonly text: string) {}

  peek(): string | undefined {
    let next = this.text[this.offset];
    while (next === " " || next === "\n" || next === "\t" || next === "\r") next = this.text[++this.offset];
    return next;
  }

  value(depth: number): JsonNode | undefined {
    if (depth > MAX_DEPTH) return undefined;
    claimHeap(NODE_BYTES);
    if (this.accept("[")) return this.array(depth + 1);
    if (this.accept("{")) return this.object(depth + 1);
    if (this.peek() === '"') return this.string();
    const token = this.take(NUMBER_OR_WORD);
    if (token === undefined) return undefined;
    return token === "null" ? null : token === "true" || (token !== "false" && new JsonNumber(token));
  }

  private accept(character: string): boolean {
    const isNext = this.peek() === character;
    if (isNext) this.offset++;
    return isNext;
  }

  private take(token: RegExp): string | undefined {
    const start = (token.lastIndex = this.offset);
    return token.test(this.text) ? this.text.slice(start, (this.offset = token.lastIndex)) : undefined;
  }

  private string(): string | undefined {
    const plain = this.take(PLAIN_STRING);
    if (plain !== undefined) return plain.slice(1, -1);
    const { text, offset: start } = this;
    let end = start + 1;
    while (end < text.length && text[end] !== '"') end += text[end] === "\\" ? 2 : 1;
    this.offset = end + 1;
    try {
      return JSON.parse(text.slice(start, end + 1)) as string;
    } catch {
      return undefined;
    }
  }

  private array(depth: number): JsonNode | undefined {
    const items: JsonNode[] = [];
    if (this.accept("]")) return items;
    do {
      const item = this.value(depth);
      if (item === undefined) return undefined;
      items.push(item);
    } while (this.accept(","));
    return this.accept("]") ? items : undefined;
  }

  private object(depth: number): JsonNode | undefined {
    const members = new Map<string, JsonNode>();
    if (this.accept("}")) return members;
    do {
      const key = this.peek() === '"' ? this.string() : undefined;
      const member = key !== undefined && this.accept(":") ? this.value(depth) : undefined;
      if (member === undefined) return undefined;
      members.set(key!, member);
    } while (this.accept(","));
    return this.accept("}") ? members : undefined;
  }
}

/** Compact, with sorted keys. */
export function printJson(node: JsonNode): string {
  if (node instanceof JsonNumber) return printNumber(node.text);
  if (Array.isArray(node)) return `[${node.map(printJson).join()}]`;
  if (!(node instanceof Map)) return JSON.stringify(node);
  const members = [...node.keys()]
    .sort()
    .map((key) => `${JSON.stringify(key)}:${printJson(node.get(key) as JsonNode)}`);
  return `{${members.join()}}`;
}

/** As Java's `BigDecimal` prints: with an exponent only for a tiny number or one whose last digit is left of the point. */
function printNumber(text: string): string {
  const [, minus, whole, fraction = "", power = "0"] = /^(-?)(\d+)(?:\.(\d+))?(?:[eE](.+))?$/.exec(text)!;
  const digits = (whole + fraction).replace(/^0+(?=\d)/, "");
  const sign = digits === "0" ? "" : minus;
  const scale = fraction.length - Number(power);
  const exponent = digits.length - 1 - scale;
  if (scale === 0) return sign + digits;
  if (scale < 0 || exponent < -6) {
    return `${sign}${digits[0]}${digits.length > 1 ? "." : ""}${digits.slice(1)}E${exponent < 0 ? "" : "+"}${exponent}`;
  }
  const filled = digits.padStart(scale + 1, "0");
  return `${sign}${filled.slice(0, -scale)}.${filled.slice(-scale)}`;
}
