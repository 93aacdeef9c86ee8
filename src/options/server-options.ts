import type { Option } from "./option.js";

export const SERVER_OPTIONS: readonly Option<unknown>[] = [];
