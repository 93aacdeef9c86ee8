import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { messageOf, WeirError } from "../../../common/errors.js";
import type { Settings } from "../../../options/option.js";
import type { ProvidedTaskManager, ResourceProvider } from "./resource-provider.js";

/** Loads a user's provider, and holds it to the interface. */
export async function loadProviderModule(path: string, settings: Settings): Promise<ResourceProvider> {
  let provider: ResourceProvider;
  try {
    const { default: create } = (await import(pathToFileURL(resolve(path)).href)) as { default?: unknown };
    if (typeof create !== "function") throw new Error("its default export must be a function that returns a provider.");
    provider = await (create as (settings: Settings) => Promise<ResourceProvider>)({ ...settings });
    const missing = (["start", "stop", "list"] as const).find((name) => typeof provider?.[name] !== "function");
    if (missing !== undefined) throw new Error(`the provider has no method '${missing}'.`);
  } catch (error) {
    throw new WeirError(`Cannot load the resource provider ${path}: ${messageOf(error)}`);
  }
  return {
    start: (launch) => provider.start(launch),
    stop: (id) => provider.stop(id),
    async list() {
      const listing: unknown = await provider.list();
      if (Array.isArray(listing) && listing.every(hasId)) return listing;
      throw new WeirError(`list() in ${path} must return an array of objects, each with a string 'id'.`);
    },
  };
}

function hasId(entry: unknown): entry is ProvidedTaskManager {
  return typeof (entry as ProvidedTaskManager | undefined)?.id === "string";
}
