import type { Credentials } from "../target.js";
import { security } from "../../options/cluster-options.js";
import type { Settings } from "../../options/option.js";
import { Security } from "../../runtime/cluster/transport/security.js";

/** Takes the options that say how to reach a target out of those that are meant for it. */
export function splitCredentials(given: Settings = {}): Credentials & { readonly settings: Settings } {
  const { headers, ca } = new Security(given);
  const keys = Object.values(security).map(({ key }) => key);
  return {
    token: (headers.authorization as string | undefined)?.replace("Bearer ", ""),
    ca,
    settings: Object.fromEntries(Object.entries(given).filter(([key]) => !keys.includes(key))),
  };
}
