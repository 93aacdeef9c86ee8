import type { Option } from "./option.js";

export const AUTOSCALER_OPTIONS: readonly Option<unknown>[] = [];
