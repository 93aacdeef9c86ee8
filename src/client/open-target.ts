import { SqlError } from "../common/errors.js";
import { autoscaler } from "../options/autoscaler-options.js";
import type { Settings } from "../options/option.js";
import type { RescalingPolicy } from "../runtime/autoscaler/policy.js";
import type { StoredCatalog } from "./stored-catalog/stored-catalog.js";
import type { Credentials, Target } from "./target.js";

export interface TargetOptions extends Credentials {
  /** Without it, statements run in this process. */
  readonly target?: string;
  readonly slots?: number;
  /** The folder that keeps tables, views and functions between runs. Not with a target. */
  readonly catalog?: string;
  readonly settings?: Settings;
  /** Rescales every stream. It stays in this process. */
  readonly policy?: RescalingPolicy;
}

export interface TargetAddress {
  readonly engine: "weir" | "flink";
  readonly url: URL;
}

export async function openTarget({ target, slots, token, ca, policy, ...given }: TargetOptions): Promise<Target> {
  const settings = {
    ...(policy && { [autoscaler.enabled.key]: "true", [autoscaler.policy.key]: "client" }),
    ...given.settings,
  };
  if (target === undefined) {
    return new (await import("./session.js")).Session({
      slots,
      settings,
      policy,
      store: await openCatalog(given.catalog),
    });
  }
  const { engine, url } = parseTarget(target);
  if (slots !== undefined) {
    throw new SqlError("'slots' limits the threads of this process, and so cannot be combined with a target.");
  }
  const found = (await import("./remote/credentials.js")).splitCredentials(settings);
  // WEIR_TOKEN opens a Weir cluster, and is nothing to show to a gateway.
  const options = {
    url,
    settings: found.settings,
    token: token ?? (engine === "weir" ? found.token : undefined),
    ca: ca ?? found.ca,
  };
  return engine === "flink"
    ? (await import("./flink/flink-target.js")).openFlinkTarget(options)
    : (await import("./remote/remote-target.js")).openRemoteTarget(options, policy);
}

export async function openCatalog(folder: string | undefined): Promise<StoredCatalog | undefined> {
  return folder === undefined ? folder : new (await import("./stored-catalog/stored-catalog.js")).StoredCatalog(folder);
}

export function parseTarget(target: string): TargetAddress {
  const address = String(target).replace(/^flink\+/i, "");
  const url = URL.canParse(address) ? new URL(address) : undefined;
  // The text is not repeated, as it may hold a password.
  if (url === undefined || !["http:", "https:"].includes(url.protocol)) {
    throw new SqlError(
      "The target must be an address such as http://127.0.0.1:8081 for a Weir cluster, " +
        "or flink+http://127.0.0.1:8083 for Flink's SQL Gateway.",
    );
  }
  if (url.username !== "" || url.password !== "") {
    throw new SqlError("The target's address cannot hold a user or a password. Give a token instead.");
  }
  return { engine: address === target ? "weir" : "flink", url };
}
