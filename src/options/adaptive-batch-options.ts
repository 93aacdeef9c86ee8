import { aboveZero, flag, integer, sizeBytes } from "./kinds.js";
import { option } from "./option.js";

const PREFIX = "execution.batch.adaptive.auto-parallelism";

export const autoParallelism = {
  enabled: option(
    `${PREFIX}.enabled`,
    flag,
    "true",
    "Whether a shuffled stage's tasks follow the bytes that its inputs produced.",
  ),
  min: option(`${PREFIX}.min-parallelism`, integer(1, 32768), "1", "The fewest tasks that such a stage gets."),
  max: option(`${PREFIX}.max-parallelism`, integer(1, 32768), "128", "The most tasks that such a stage gets."),
  volume: option(
    `${PREFIX}.avg-data-volume-per-task`,
    aboveZero(sizeBytes),
    "16 mb",
    "The bytes that each of its tasks should read. If unset, smaller inputs are still spread over the cores.",
  ),
};
