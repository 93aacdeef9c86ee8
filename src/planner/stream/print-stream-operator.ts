import type { ColumnRef } from "../../expr/expr.js";
import { type ColumnNamer, printExpr, printList } from "../../expr/print.js";
import { printMatch } from "../print/print-match.js";
import { clause, Details, operatorName, printOperator, printWindow, words } from "../print/print-operator.js";
import type { Ranking, StatefulOperator, StreamJoin, TimeAttribute } from "../stream-operators.js";
import type { StreamVertex } from "../stream-vertex.js";

type Operator = StreamVertex["operators"][number];

export function streamOperatorName(operator: Operator): string {
  if (operator.kind === "hash-join") return "LookupJoin";
  if (!("identity" in operator)) return operatorName(operator);
  return operator.kind.replace(/^stream-/, "").replace(/(?:^|-)(.)/g, (_, letter: string) => letter.toUpperCase());
}

export function printStreamOperator(operator: Operator, nameOf: ColumnNamer): string {
  if (operator.kind !== "hash-join" && !("identity" in operator)) return printOperator(operator, nameOf);
  const details = operator.kind === "hash-join" ? new Details(nameOf).of(operator) : detailsOf(operator, nameOf);
  return words(streamOperatorName(operator), ...details);
}

function detailsOf(operator: StatefulOperator, nameOf: ColumnNamer): string[] {
  const details = new Details(nameOf);
  const by = (keys: readonly ColumnRef[] = operator.inputs[0].keys): string => clause("BY", keys, nameOf);
  const time = ({ column, domain }: TimeAttribute): string => (domain === "event" ? nameOf(column) : "PROCTIME()");
  const ranks = ({ function: name, first, last, orderBy, givesRank }: Ranking): string[] => [
    `${name} ${first}..${last === Number.MAX_SAFE_INTEGER ? "" : last}`,
    givesRank ? `AS ${nameOf(operator.output.columns.at(-1)!)}` : "",
    by(),
    clause("ORDER BY", orderBy, details.sortKey),
  ];
  const join = ({ type, nullsEqual, residual }: StreamJoin<string>): string[] => {
    const [left, right] = operator.inputs.map(({ keys }) => keys.map((key) => nameOf(key)));
    const equalities = nullsEqual.map(
      (equal, at) => `${left[at]} ${equal ? "IS NOT DISTINCT FROM" : "="} ${right[at]}`,
    );
    return [type, clause("ON", equalities, String), residual ? `WHERE ${printExpr(residual, nameOf)}` : ""];
  };
  switch (operator.kind) {
    case "group-aggregate":
      return [printList(operator.aggregates, (call) => details.call(call)), by()];
    case "window-aggregate": {
      const { windows, aggregates, groupBy } = operator;
      const over =
        windows.kind === "assigned"
          ? `${printWindow(windows.shape, nameOf)} OF ${time(windows.time)}`
          : `${nameOf(windows.start)}..${nameOf(windows.end)}`;
      return [printList(aggregates, (call) => details.call(call)), by(groupBy), `IN ${over}`];
    }
    case "session-rows":
      return [`gap ${operator.gapMs} ms OF ${time(operator.time)}`, by()];
    case "stream-over":
      return [
        printList(operator.calls, (call) => details.call(call, details.frame(call))),
        by(),
        `ORDER BY ${time(operator.time)}`,
      ];
    case "stream-rank":
      return ranks(operator);
    case "window-rank":
      return [...ranks(operator), `UNTIL ${nameOf(operator.window.end)}`];
    case "deduplicate":
      return [operator.keep, by(), `ORDER BY ${time(operator.time)}`];
    case "time-sort":
      return [[time(operator.time), ...operator.thenBy.map(details.sortKey)].join(", ")];
    case "stream-limit":
      return details.of({ ...operator, kind: "limit" });
    case "regular-join":
      return join(operator);
    case "window-join":
      return [...join(operator), `UNTIL ${nameOf(operator.windows[0].end)}`];
    case "interval-join":
      return [
        ...join(operator),
        `WITH ${operator.times.map(time).join(" - ")} IN ${operator.lowerMs}..${operator.upperMs} ms`,
      ];
    case "temporal-join":
      return [...join(operator), `AS OF ${time(operator.times[0])}`];
    case "match-recognize":
      return [printMatch(operator.inputs[0].keys, operator, nameOf), `ORDER BY ${time(operator.time)}`];
    case "normalise-upserts":
    case "materialise-upserts":
      return [by()];
  }
}
