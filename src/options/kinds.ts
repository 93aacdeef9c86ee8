import type { OptionKind } from "./option.js";

export const text: OptionKind<string> = { expected: "text", parse: (value) => value };

export const flag: OptionKind<boolean> = {
  expected: "true or false",
  parse: (value) => (/^(true|false)$/i.test(value.trim()) ? /true/i.test(value) : undefined),
};

export function integer(min: number, max: number = Number.MAX_SAFE_INTEGER): OptionKind<number> {
  const range = max === Number.MAX_SAFE_INTEGER ? `of at least ${min}` : `from ${min} to ${max}`;
  return {
    expected: `a whole number ${range}`,
    parse: (value) => (/^[+-]?\d+$/.test(value.trim()) ? within(Number(value), min, max) : undefined),
  };
}

export function real(min: number, max: number = Number.MAX_VALUE): OptionKind<number> {
  return {
    expected: max === Number.MAX_VALUE ? `a number of at least ${min}` : `a number from ${min} to ${max}`,
    parse: (value) => (value.trim() === "" ? undefined : within(Number(value), min, max)),
  };
}

/** One of a few words, in any letter case. */
export function oneOf<const Word extends string>(...words: readonly Word[]): OptionKind<Word> {
  return {
    expected: `one of ${words.join(", ")}`,
    parse: (value) => words.find((word) => word.toLowerCase() === value.trim().toLowerCase()),
  };
}

export const durationMs: OptionKind<number> = quantity("a duration such as '500 ms', '10 s' or '5 min'", [
  [/^(ns|nanos?|nanoseconds?)$/, 1e-6],
  [/^(\u00b5s|us|micros?|microseconds?)$/, 1e-3],
  [/^(|ms|millis?|milliseconds?)$/, 1],
  [/^(s|secs?|seconds?)$/, 1000],
  [/^(m|min|minutes?)$/, 60_000],
  [/^(h|hours?)$/, 3_600_000],
  [/^(d|days?)$/, 86_400_000],
]);

export const sizeBytes: OptionKind<number> = quantity("a size such as '64 kb', '16 mb' or '2 gb'", [
  [/^(|b|bytes)$/, 1],
  [/^(k|kb|kibibytes)$/, 2 ** 10],
  [/^(m|mb|mebibytes)$/, 2 ** 20],
  [/^(g|gb|gibibytes)$/, 2 ** 30],
  [/^(t|tb|tebibytes)$/, 2 ** 40],
]);

/** A duration or a size that cannot be 0. */
export function aboveZero(kind: OptionKind<number>): OptionKind<number> {
  return { expected: `${kind.expected}, above zero`, parse: (value) => kind.parse(value) || undefined };
}

function quantity(expected: string, units: readonly (readonly [RegExp, number])[]): OptionKind<number> {
  return {
    expected,
    parse(value) {
      const match = /^(\d+(?:\.\d+)?)\s*(\D*)$/.exec(value.trim().toLowerCase());
      const unit = match && units.find(([spelling]) => spelling.test(match[2]));
      return unit ? within(Number(match[1]) * unit[1], 0, Number.MAX_VALUE) : undefined;
    },
  };
}

function within(value: number, min: number, max: number): number | undefined {
  return value >= min && value <= max ? value : undefined;
}
