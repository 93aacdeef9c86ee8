import type { Option } from "./option.js";

export const SCALING_OPTIONS: readonly Option<unknown>[] = [];
