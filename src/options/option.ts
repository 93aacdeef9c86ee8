import { SqlError } from "../common/errors.js";
import { didYouMean } from "../common/nearest.js";

/** Options as the user wrote them, by key: a session's settings or a table's WITH clause. */
export type Settings = Readonly<Record<string, string>>;

export interface OptionKind<T> {
  /** Completes "expected …" in an error message. */
  readonly expected: string;
  parse(text: string): T | undefined;
}

/** The one definition of an option, from which it is read, checked and documented. */
export interface Option<T> {
  readonly key: string;
  readonly kind: OptionKind<NonNullable<T>>;
  /** As a user would write it. */
  readonly defaultText: string | undefined;
  readonly description: string;
  read(settings: Settings): T;
}

export function option<T extends NonNullable<unknown>>(
  key: string,
  kind: OptionKind<T>,
  defaultText: string,
  description: string,
): Option<T> {
  return { key, kind, defaultText, description, read: (settings) => parse(key, kind, settings[key] ?? defaultText) };
}

/** An option that has no value until it is set. */
export function unsetOption<T extends NonNullable<unknown>>(
  key: string,
  kind: OptionKind<T>,
  description: string,
): Option<T | undefined> {
  const read = (settings: Settings): T | undefined =>
    Object.hasOwn(settings, key) ? parse(key, kind, settings[key]) : undefined;
  return { key, kind, defaultText: undefined, description, read };
}

export function isSet({ key }: Option<unknown>, settings: Settings): boolean {
  return Object.hasOwn(settings, key);
}

/** Refuses unknown keys and malformed values. `owner` completes "Unknown option 'x' for …". */
export function checkSettings(settings: Settings, options: readonly Option<unknown>[], owner?: string): void {
  for (const key of Object.keys(settings)) {
    const known = options.find((candidate) => candidate.key === key);
    if (known === undefined) {
      const keys = options.map((candidate) => candidate.key);
      throw new SqlError(
        `Unknown option '${key}'${owner === undefined ? "" : ` for ${owner}`}.${didYouMean(key, keys)}`,
      );
    }
    known.read(settings);
  }
}

function parse<T>(key: string, kind: OptionKind<T>, text: string): T {
  const value = kind.parse(text);
  if (value === undefined) throw new SqlError(`Option '${key}' cannot be '${text}': expected ${kind.expected}.`);
  return value;
}
