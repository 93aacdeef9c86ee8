import { SqlError } from "../common/errors.js";
import { didYouMean } from "../common/nearest.js";
import { timeZoneNamed } from "../data/time/zones.js";
import { STRING } from "../data/types.js";
import { checkSettings, type Settings } from "../options/option.js";
import { LOCAL_TIME_ZONE, SESSION_OPTIONS } from "../options/session-options.js";
import { concealIn, ownVariables, resolveVariables, type Variables } from "../options/variables.js";
import { maskedValue } from "../sql/catalog/secrets.js";
import { type ResultSet, resultOfRows } from "./outcome.js";
import { systemTimeZone } from "./system-zone.js";

/** A session's options. Each change makes a new object, so a running statement keeps those that it started with. */
export class SessionSettings {
  /** As the user wrote them. */
  written: Settings;
  /** With the values of the environment variables that they refer to. */
  current: Settings;

  constructor(
    private readonly initial: Settings,
    /** What `default` stands for, where the user's system is not this one. */
    private readonly defaultZone?: string,
    readonly variables: Variables = ownVariables,
  ) {
    if (defaultZone !== undefined) timeZoneNamed(defaultZone);
    this.current = checked(resolveVariables(initial, variables));
    this.written = initial;
  }

  get timeZone(): string {
    const name = LOCAL_TIME_ZONE.read(this.current);
    return name === "default" ? (this.defaultZone ?? systemTimeZone()) : name;
  }

  set(key: string, value: string): void {
    this.current = { ...this.current, ...checked(resolveVariables({ [key]: value }, this.variables)) };
    this.written = { ...this.written, [key]: value };
  }

  /** Returns one option, or all of them, to what the session started with. */
  reset(key: string | null): void {
    const keys = SESSION_OPTIONS.map((option) => option.key);
    if (key !== null && !keys.includes(key)) throw new SqlError(`Unknown option '${key}'.${didYouMean(key, keys)}`);
    const kept = key === null ? [] : Object.entries(this.written).filter(([other]) => other !== key);
    this.written = { ...this.initial, ...Object.fromEntries(kept) };
    this.current = resolveVariables(this.written, this.variables);
  }
}

function checked(settings: Settings): Settings {
  try {
    checkSettings(settings, SESSION_OPTIONS);
    const zone = LOCAL_TIME_ZONE.read(settings);
    if (zone !== "default") timeZoneNamed(zone);
    return settings;
  } catch (error) {
    throw concealIn(error);
  }
}

/** What SET without a key gives. */
export function listSettings(settings: Settings): ResultSet {
  const columns = ["key", "value"].map((name) => ({ name, type: STRING }));
  const rows = Object.entries(settings).map(([key, value]) => [key, maskedValue(key, value)]);
  return resultOfRows(
    columns,
    rows.sort(([a], [b]) => (a < b ? -1 : 1)),
  );
}
