import type { Option } from "./option.js";

export const STORAGE_OPTIONS: readonly Option<unknown>[] = [];
