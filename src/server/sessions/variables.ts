import type { Settings } from "../../options/option.js";
import { sessions } from "../../options/server-options.js";
import { ownVariables, type Variables } from "../../options/variables.js";

/** Whoever can put a variable into an option can learn its value, so sessions get only those that the operator lists. */
export function allowedVariables(settings: Settings): Variables {
  const allowed = sessions.variables.read(settings) ?? [];
  return (name) => {
    if (!allowed.some((each) => (each.endsWith("*") ? name.startsWith(each.slice(0, -1)) : name === each))) {
      return { refusal: `the job manager does not offer: it is not in its option '${sessions.variables.key}'` };
    }
    const value = ownVariables(name);
    return typeof value === "string" ? value : { refusal: "is not set for the job manager" };
  };
}
