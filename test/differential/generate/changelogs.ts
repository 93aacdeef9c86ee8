import { Dice, times } from "./dice.js";
import { columnList, type Row, type Table } from "./tables.js";
import { toWeir } from "./term.js";

/** The statement that declares a table on its changelog, which lies in a folder of its name. */
export const changelogTable = (table: Table) => `CREATE TABLE ${table.name} (${toWeir(columnList(table))}) WITH (
  'connector' = 'filesystem', 'path' = '${table.name}', 'format' = 'debezium-json', 'scan.parallelism' = '1')`;

/** Debezium's messages for a history of inserts, updates and deletes that ends in the table's rows, file by file. */
export function changelogFiles(table: Table, seed: number): string[] {
  const dice = new Dice(seed);
  const rows = table.inserts!.flat();
  const rowJson = (row: Row | null) =>
    row &&
    `{${table.columns.map(({ name, type }, at) => `"${name}": ${type.family === "boolean" ? row[at] : JSON.stringify(row[at])}`).join(", ")}}`;
  const passingRow = (id: number): Row =>
    table.columns.map(({ samples }, at) =>
      at === 0 ? String(id) : at > 1 && dice.chance(0.15) ? null : dice.pick(samples),
    );
  const histories = [...rows, null, null, null].map((last, index) => {
    const id = last === null ? 100 + index : Number(last[0]);
    const versions = [null, ...times(dice.below(3), () => (dice.chance(0.2) ? null : passingRow(id))), last];
    return versions.slice(1).flatMap((after, at) => {
      const before = versions[at];
      const op = before === null ? "c" : after === null ? "d" : "u";
      return before === after ? [] : `{"before": ${rowJson(before)}, "after": ${rowJson(after)}, "op": "${op}"}\n`;
    });
  });
  const messages: string[] = [];
  for (let open; (open = histories.filter(({ length }) => length > 0)).length > 0;)
    messages.push(dice.pick(open).shift()!);
  // A batch never spans files, so their length sets its size.
  const length = dice.pick([1, 4, 9, 9, 20, 1000]);
  return times(Math.ceil(messages.length / length), (file) =>
    messages.slice(file * length, (file + 1) * length).join(""),
  );
}
