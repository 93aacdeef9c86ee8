import { readlinkSync } from "node:fs";

let systemZone: string | undefined;

export function systemTimeZone(): string {
  return (systemZone ??= linkedZone() ?? intlZone());
}

/** Where ICU looks too, but starting ICU would take a tenth of a short script's time. */
function linkedZone(): string | undefined {
  if (process.env.TZ !== undefined) return process.env.TZ === "UTC" ? "UTC" : undefined;
  try {
    return zoneOfLink(readlinkSync("/etc/localtime"));
  } catch {
    return undefined;
  }
}

/** Only the plain forms: anything else, such as a zone with leap seconds, is left to ICU. */
export function zoneOfLink(target: string): string | undefined {
  if (/\/zoneinfo\/(Etc\/)?UTC$/.test(target)) return "UTC";
  return /\/zoneinfo\/([A-Z][a-z]+(\/[A-Za-z_-]+){1,2})$/.exec(target)?.[1];
}

function intlZone(): string {
  // ICU has no name for the zone when TZ is empty or malformed, and the clock then runs on UTC.
  const zone = new Intl.DateTimeFormat().resolvedOptions().timeZone as string | undefined;
  return zone === undefined || zone === "Etc/Unknown" ? "UTC" : zone;
}
