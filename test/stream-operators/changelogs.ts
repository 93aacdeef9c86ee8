// Rows, changelogs and their folds, for the tests of operators that keep whole rows.
import fc from "fast-check";
import { expect } from "vitest";
import { DELETE, INSERT, isRetraction, UPDATE_AFTER, UPDATE_BEFORE } from "../../src/data/row-kind.js";
import { INT, STRING, timestamp } from "../../src/data/types.js";
import { column, rowKind, spell } from "./tasks.js";

/** Rows are `[key, value, time]`. */
export function newInput(updating = false) {
  const [key, value, time] = [column("key", STRING), column("value", INT), column("time", timestamp(3))];
  return { key, value, time, columns: [key, value, time], keys: [key], rowKind: updating ? rowKind() : null };
}

export const eventTime = (input) => ({ column: input.time, domain: "event" });
export const windowEnding = (input) => ({ end: input.time, domain: "event", isLocalTime: false });

export const anyRow = fc.record({
  key: fc.constantFrom("a", "a", "b", "é", null),
  value: fc.option(fc.nat(3), { freq: 8 }),
  time: fc.nat(9),
  retracts: fc.option(fc.nat(), { freq: 2 }),
});

/** Turns picks into the changes of an input, and keeps `live` as the rows that it then has. */
export function changesOf(picks, { rowKind }, live, timeOf = (time) => time % 2) {
  return picks.map(({ key, value, time, retracts }) => {
    if (rowKind && retracts !== null && live.length > 0) {
      const wanted = spell(live[retracts % live.length]);
      const [row] = live.splice(live.map(spell).lastIndexOf(wanted), 1);
      return [...row, time % 2 ? DELETE : UPDATE_BEFORE];
    }
    live.push([key, value, timeOf(time)]);
    return rowKind ? [...live.at(-1), time % 2 ? INSERT : UPDATE_AFTER] : live.at(-1);
  });
}

/** Applies changes to a list of spelt rows, and insists that each retraction names one of them. */
export function fold(table, changes) {
  for (const change of changes) {
    const row = spell(change.slice(0, -1));
    if (!isRetraction(change.at(-1))) table.push(row);
    else {
      expect(table).toContain(row);
      table.splice(table.indexOf(row), 1);
    }
  }
  return table.sort();
}

export const check = (property, numRuns = 120) => fc.assert(property, { seed: 7, numRuns });
