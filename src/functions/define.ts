import type { Value } from "../data/value.js";
import { toBeCut } from "./characters.js";
import type {
  AggregateFunction,
  FunctionContext,
  Implementation,
  ScalarFunction,
  TypedCall,
  WindowFunction,
} from "./definition.js";
import type { Parameter } from "./parameters.js";
import { accepted, type Naming, parameterAt, resolver, type Returns, type Shape } from "./typing.js";

/** An implementation that depends on the call's types, its constants or the session. */
export interface Prepared {
  readonly prepare: (call: TypedCall, context: FunctionContext) => Implementation;
}

export const prepared = (prepare: Prepared["prepare"]): Prepared => ({ prepare });

export interface Form extends Shape {
  readonly body: Implementation | Prepared;
}

export function form(takes: readonly Parameter[], returns: Returns, body: Form["body"]): Form {
  return { takes, returns, body };
}

type Traits = Pick<ScalarFunction, "aliases" | "acceptsNulls" | "cutsText" | "volatile"> & Pick<Naming, "usage">;

export function scalar(
  name: string,
  takes: readonly Parameter[],
  returns: Returns,
  body: Form["body"],
  traits: Traits = {},
): ScalarFunction {
  return overloaded(name, [form(takes, returns, body)], traits);
}

/** The first form whose parameters fit is used. It must still be the first once the arguments have been cast. */
export function overloaded(name: string, forms: readonly Form[], { usage, ...traits }: Traits = {}): ScalarFunction {
  return {
    name,
    ...traits,
    resolve: resolver({ name, usage }, forms),
    implement(call, context) {
      const { takes, body } = forms.length === 1 ? forms[0] : forms.find((entry) => accepted(entry.takes, call.args))!;
      return withPlainCounts("prepare" in body ? body.prepare(call, context) : body, takes, call);
    },
  };
}

function withPlainCounts(run: Implementation, takes: readonly Parameter[], { args }: TypedCall): Implementation {
  const wide = args.map(({ type }, index) => type.kind === "BIGINT" && parameterAt(takes, index)?.approximate);
  if (!wide.includes(true)) return run;
  return (...values: Value[]) =>
    run(...(values.map((value, at) => (wide[at] && value !== null ? Number(value) : value)) as never[]));
}

/** For a family of functions that all have `cutsText`. */
export function cuttingText(functions: readonly ScalarFunction[]): ScalarFunction[] {
  return functions.map((definition) => ({ ...definition, cutsText: true }));
}

export function aggregate(
  name: string,
  takes: readonly Parameter[],
  returns: Returns,
  implement: AggregateFunction["implement"],
  { usage, aliases }: Pick<Traits, "aliases" | "usage"> = {},
): AggregateFunction {
  return { name, aliases, resolve: resolver({ name, usage }, [{ takes, returns }]), implement };
}

export function overWindow(
  name: string,
  takes: readonly Parameter[],
  returns: Returns,
  implement: WindowFunction["implement"],
): WindowFunction {
  return { name, resolve: resolver({ name }, [{ takes, returns }]), implement };
}

/** For warnings that quote a value, of which a column could otherwise cause millions. */
export function warningOnce(context: FunctionContext): (message: string) => void {
  let hasWarned = false;
  return (message) => {
    if (!hasWarned) context.warn(message);
    hasWarned = true;
  };
}

const MAX_REMEMBERED = 100;

/** Compiles each pattern once, whether it is a constant or one of a few values of a column. */
export function remembering<Compiled>(compile: (source: string) => Compiled): (source: string) => Compiled {
  const known = new Map<string, Compiled>();
  let last: { readonly source: string; readonly compiled: Compiled } | undefined;
  return (source) => {
    if (last !== undefined && last.source === source) return last.compiled;
    let compiled = known.get(source);
    if (compiled === undefined && !known.has(source)) {
      if (known.size >= MAX_REMEMBERED) known.clear();
      known.set(source, (compiled = compile(toBeCut(source))));
    }
    last = { source, compiled: compiled as Compiled };
    return last.compiled;
  };
}
