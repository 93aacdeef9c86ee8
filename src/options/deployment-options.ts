import type { Option } from "./option.js";

export const DEPLOYMENT_OPTIONS: readonly Option<unknown>[] = [];
