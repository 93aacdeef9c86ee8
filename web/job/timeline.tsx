import type { VNode } from "preact";
import type { AttemptModel, TimelineModel, VertexModel } from "../api/model.js";
import { duration, stateName } from "../ui/format.js";
import { VertexName } from "./vertex-name.js";

/** Why a task ran again. */
export const REASONS: Readonly<Record<string, string>> = {
  "failed-region": "in the failed region",
  "lost-result": "for a lost result",
  consumer: "downstream of a restart",
  "full-failover": "with the whole job",
  rescale: "at a new parallelism",
};

const MAX_TICKS = 8;
const STEPS_MS = [1, 2, 5, 10, 20, 50, 100, 200, 500].concat(
  [1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21_600, 43_200, 86_400].map((seconds) => seconds * 1000),
);

interface Props {
  readonly timeline: TimelineModel;
  readonly vertices: readonly VertexModel[];
  /** The number of a failure. What it did not touch is dimmed. */
  readonly selected: number | undefined;
  readonly onSelect: (failure: number) => void;
}

/** A lane for each task, and in it a bar for each attempt. */
export function Timeline({ timeline, vertices, selected, onSelect }: Props): VNode {
  const { attempts, failures, omittedAttempts, durationMs } = timeline;
  const fromMs = omittedAttempts === 0 ? 0 : Math.min(...attempts.map(({ startMs }) => startMs));
  const spanMs = Math.max(1, durationMs - fromMs);
  const at = (ms: number): string => `${(100 * (ms - fromMs)) / spanMs}%`;
  const chosen = failures.find(({ number }) => number === selected);

  function bar(attempt: AttemptModel): VNode {
    const { vertex, subtask, startMs, outcome, failure } = attempt;
    const endMs = attempt.endMs ?? durationMs;
    const isVictim = chosen?.vertex === vertex && chosen.subtask === subtask && chosen.attempt === attempt.attempt;
    const isDimmed = chosen !== undefined && failure !== selected && !isVictim;
    return (
      <span
        class={`attempt${failure === null ? "" : " restarted"}${isDimmed ? " dimmed" : ""}`}
        data-state={outcome}
        title={describe(attempt, endMs)}
        style={{ left: at(startMs), width: at(fromMs + endMs - startMs) }}
      />
    );
  }

  return (
    <div class="timeline">
      <div class="ruler">
        {ticksOf(fromMs, durationMs).map((ms) => (
          <span class="tick" style={{ left: at(ms) }}>
            <span>{ms === 0 ? "0" : duration(ms)}</span>
          </span>
        ))}
        {failures
          .filter(({ atMs }) => atMs >= fromMs)
          .map(({ number, atMs, cause }) => (
            <span class={number === selected ? "strike selected" : "strike"} style={{ left: at(atMs) }}>
              <button title={cause} onClick={() => onSelect(number)}>
                {number}
              </button>
            </span>
          ))}
      </div>
      {vertices.map((vertex) => {
        const own = attempts.filter((attempt) => attempt.vertex === vertex.id);
        const lanes = Math.max(vertex.tasks.length, ...own.map(({ subtask }) => subtask + 1));
        return (
          <div class="band" key={vertex.id}>
            <VertexName vertex={vertex} />
            <div>
              {Array.from({ length: lanes }, (_, lane) => (
                <div class="lane">
                  <small>{lane + 1}</small>
                  {own.filter(({ subtask }) => subtask === lane).map(bar)}
                </div>
              ))}
            </div>
          </div>
        );
      })}
    </div>
  );
}

function describe({ subtask, attempt, outcome, place, startMs, reason, failure }: AttemptModel, endMs: number): string {
  const cause = failure === null ? "" : ` by failure ${failure}`;
  return [
    `Task ${subtask + 1}, attempt ${attempt}: ${stateName(outcome)}`,
    `${duration(endMs - startMs)} in ${place}`,
    ...(reason in REASONS ? [`Restarted${cause}, ${REASONS[reason]}`] : []),
  ].join("\n");
}

function ticksOf(fromMs: number, toMs: number): number[] {
  const leastMs = (toMs - fromMs) / MAX_TICKS;
  const longestMs = STEPS_MS.at(-1)!;
  const stepMs = STEPS_MS.find((ms) => ms >= leastMs) ?? Math.ceil(leastMs / longestMs) * longestMs;
  const first = Math.ceil(fromMs / stepMs);
  return Array.from({ length: Math.floor(toMs / stepMs) - first + 1 }, (_, index) => (first + index) * stepMs);
}
