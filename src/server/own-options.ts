import { security } from "../options/cluster-options.js";
import { DEPLOYMENT_OPTIONS } from "../options/deployment-options.js";
import type { Settings } from "../options/option.js";
import { SERVER_OPTIONS } from "../options/server-options.js";

/** These are about the job manager's process, and none of a session's or a job's business. */
const OWN_KEYS = new Set([...SERVER_OPTIONS, ...DEPLOYMENT_OPTIONS, ...Object.values(security)].map(({ key }) => key));

export function withoutOwnOptions(settings: Settings): Settings {
  return Object.fromEntries(Object.entries(settings).filter(([key]) => !OWN_KEYS.has(key)));
}
