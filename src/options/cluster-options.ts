import type { Option } from "./option.js";

export const CLUSTER_OPTIONS: readonly Option<unknown>[] = [];
