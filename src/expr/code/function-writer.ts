import { withCommas } from "../../common/counted.js";
import { SqlError } from "../../common/errors.js";
import { support } from "./support.js";

interface Generated {
  readonly prepare: (bound: readonly unknown[], ...args: unknown[]) => unknown[];
  readonly run: (hoisted: readonly unknown[], ...args: unknown[]) => unknown;
}

const MAX_CACHED_FUNCTIONS = 2000;

/** Each takes eight bytes of a slot's stack, which has 4 MB. */
const MAX_NAMES = 300_000;

/** By source text, oldest first. A later task or query of the same shape starts with code that is already optimised. */
const cache = new Map<string, Generated>();

/**
 * Writes one JavaScript function. Only names made here and fixed text go into the source: every value, a user's
 * literals above all, is passed in through `bind`.
 */
export class FunctionWriter {
  private readonly prologue: string[] = [];
  private readonly body: string[] = [];
  private readonly bound: unknown[] = [];
  private readonly boundObjects = new Map<unknown, string>();
  private readonly hoisted = new Map<string, string>();
  private readonly integers = new Set<string>();
  private readonly scopes = [new Map<string, unknown>()];
  private nameCount = 0;

  name(hint: string): string {
    if (this.nameCount < MAX_NAMES) return `${hint}${this.nameCount++}`;
    const most = withCommas(MAX_NAMES);
    throw new SqlError(`The statement is too complex: it has more than ${most} values to compute for one row.`);
  }

  /** The name under which the code sees a value from outside. */
  bind(value: unknown, hint = "bound"): string {
    const known = this.boundObjects.get(value);
    if (known !== undefined) return known;
    const entry = `bound[${this.bound.push(value) - 1}]`;
    const name = isInt32(value) ? this.hoistInteger(entry, hint) : this.hoist(entry, hint);
    if (typeof value === "object") this.boundObjects.set(value, name);
    return name;
  }

  /**
   * Evaluates an expression once per call, before the body. A `note` tells apart code that looks the same but will see
   * other kinds of array, so that each is optimised for its own.
   */
  hoist(expression: string, hint: string, note?: string): string {
    let name = this.hoisted.get(expression);
    if (name === undefined) {
      name = this.name(hint);
      this.hoisted.set(expression, name);
      this.prologue.push(`const ${name} = ${expression};${note === undefined ? "" : ` // ${note}`}`);
    }
    return name;
  }

  /** Stating that a value is a 32-bit integer lets the optimiser keep it in a register, unchecked. */
  hoistInteger(expression: string, hint: string): string {
    const name = this.hoist(expression, hint);
    this.integers.add(name);
    return name;
  }

  line(statement: string): void {
    this.body.push(statement);
  }

  /** A name for the expression's value, which is computed here and now. */
  constant(expression: string, hint = "value"): string {
    if (/^\w+$/.test(expression)) return expression;
    const name = this.name(hint);
    this.line(`const ${name} = ${expression};`);
    return name;
  }

  variable(initial: string, hint = "value"): string {
    const name = this.name(hint);
    this.line(`let ${name} = ${initial};`);
    return name;
  }

  /** Starts a block that lasts until the enclosing `block` ends. */
  open(header: string): void {
    this.line(`${header} {`);
    this.scopes.push(new Map());
  }

  block(header: string, write: () => void): void {
    const depth = this.scopes.length;
    this.open(header);
    write();
    while (this.scopes.length > depth) {
      this.scopes.pop();
      this.line("}");
    }
  }

  /** A block that `write` can leave early with the statement it is given. */
  escapable(write: (leave: string) => void): void {
    const label = this.name("done");
    this.block(`${label}:`, () => write(`break ${label};`));
  }

  /** Calls `write` unless code for the same key has been written in this block or an enclosing one. */
  once<T>(key: string, write: () => T): T {
    const scope = this.scopes.findLast((candidate) => candidate.has(key));
    if (scope !== undefined) return scope.get(key) as T;
    const result = write();
    this.scopes[this.scopes.length - 1].set(key, result);
    return result;
  }

  /**
   * The hoisted values are fetched by a small function of their own. The objects that they come from are short-lived,
   * and V8 throws optimised code away when a class or closure that it relied on is collected.
   */
  compile<F extends (...args: never[]) => unknown>(name: string, parameters: readonly string[]): F {
    const hoisted = [...this.hoisted.values()];
    const source = [
      `function ${name}(${["hoisted", ...parameters].join(", ")}) {`,
      ...hoisted.map((each, index) => `const ${each} = hoisted[${index}]${this.integers.has(each) ? " | 0" : ""};`),
      ...this.body,
      "}",
      `function prepare(${["bound", ...parameters].join(", ")}) {`,
      ...this.prologue,
      `return [${hoisted.join(", ")}];`,
      "}",
      `return { prepare, run: ${name} };`,
    ].join("\n");
    const generated = cache.get(source) ?? instantiate(source);
    cache.delete(source);
    cache.set(source, generated);
    if (cache.size > MAX_CACHED_FUNCTIONS) cache.delete(cache.keys().next().value!);
    const { prepare, run } = generated;
    const { bound } = this;
    return ((...args: unknown[]) => run(prepare(bound, ...args), ...args)) as unknown as F;
  }
}

function instantiate(source: string): Generated {
  const text = `"use strict";\nconst { ${Object.keys(support).join(", ")} } = support;\n${source}`;
  // eslint-disable-next-line @typescript-eslint/no-implied-eval -- the one place where generated text becomes code
  const factory = new Function("support", text) as (functions: typeof support) => Generated;
  return factory(support);
}

function isInt32(value: unknown): boolean {
  return typeof value === "number" && Object.is(value, value | 0);
}
