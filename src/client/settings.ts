import { SqlError } from "../common/errors.js";
import { didYouMean } from "../common/nearest.js";
import { timeZoneNamed } from "../data/time/zones.js";
import { checkSettings, type Settings } from "../options/option.js";
import { LOCAL_TIME_ZONE, SESSION_OPTIONS } from "../options/session-options.js";

/** A session's options. Each change makes a new object, so a running statement keeps those that it started with. */
export class SessionSettings {
  current: Settings;

  constructor(
    private readonly initial: Settings,
    /** What `default` stands for, where the user's system is not this one. */
    private readonly defaultZone?: string,
  ) {
    if (defaultZone !== undefined) timeZoneNamed(defaultZone);
    this.current = checked(initial);
  }

  get timeZone(): string {
    const name = LOCAL_TIME_ZONE.read(this.current);
    return name === "default" ? (this.defaultZone ?? systemTimeZone()) : name;
  }

  set(key: string, value: string): void {
    this.current = { ...this.current, ...checked({ [key]: value }) };
  }

  /** Returns one option, or all of them, to what the session started with. */
  reset(key: string | null): void {
    const keys = SESSION_OPTIONS.map((option) => option.key);
    if (key !== null && !keys.includes(key)) throw new SqlError(`Unknown option '${key}'.${didYouMean(key, keys)}`);
    const kept = key === null ? [] : Object.entries(this.current).filter(([other]) => other !== key);
    this.current = { ...this.initial, ...Object.fromEntries(kept) };
  }
}

function checked(settings: Settings): Settings {
  checkSettings(settings, SESSION_OPTIONS);
  const zone = LOCAL_TIME_ZONE.read(settings);
  if (zone !== "default") timeZoneNamed(zone);
  return settings;
}

let systemZone: string | undefined;

export function systemTimeZone(): string {
  // ICU has no name for the zone when TZ is empty or malformed, and the clock then runs on UTC.
  const named = (zone: string | undefined): string => (zone === undefined || zone === "Etc/Unknown" ? "UTC" : zone);
  return (systemZone ??= named(new Intl.DateTimeFormat().resolvedOptions().timeZone));
}
