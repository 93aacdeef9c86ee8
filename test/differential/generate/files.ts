import { Dice, times } from "./dice.js";
import { columnList, type Row, type Table, WATERMARK } from "./tables.js";
import { toWeir } from "./term.js";

export type Format = "json" | "debezium-json";

/** The statement that declares a table on the folder of its name. A changelog has one reader, to keep its order. */
export function tableOnFiles(table: Table, format: Format): string {
  const [watermark, readers] = format === "json" ? [`, ${WATERMARK}`, ""] : ["", ", 'scan.parallelism' = '1'"];
  return `CREATE TABLE ${table.name} (${toWeir(columnList(table))}${watermark})
WITH ('connector' = 'filesystem', 'path' = '${table.name}', 'format' = '${format}'${readers})`;
}

/** The text of each file. A batch never spans files, so their length sets its size. */
export function filesOf(table: Table, format: Format, seed: number): string[] {
  const dice = new Dice(seed);
  const lines = format === "json" ? table.inserts!.flat().map((row) => jsonOf(row, table)) : history(table, dice);
  const length = dice.pick([1, 4, 9, 9, 20, 1000]);
  const file = (index: number) => `${lines.slice(index * length, (index + 1) * length).join("\n")}\n`;
  return times(Math.ceil(lines.length / length), file);
}

function jsonOf(row: Row | null, { columns }: Table): string {
  if (row === null) return "null";
  const valueAt = (at: number) => (columns[at].type.family === "boolean" ? row[at] : JSON.stringify(row[at]));
  return `{${columns.map(({ name }, at) => `"${name}": ${valueAt(at)}`).join(", ")}}`;
}

/** Debezium's messages for inserts, updates and deletes that end in the table's rows. */
function history(table: Table, dice: Dice): string[] {
  const passingRow = (id: string): Row =>
    table.columns.map(({ samples }, at) => (at === 0 ? id : at > 1 && dice.chance(0.15) ? null : dice.pick(samples)));
  const byRow = [...table.inserts!.flat(), null, null, null].map((last, index) => {
    const id = last?.[0] ?? String(-1 - index);
    const versions = [null, ...times(dice.below(3), () => (dice.chance(0.2) ? null : passingRow(id))), last];
    return versions.slice(1).flatMap((after, at) => {
      const before = versions[at];
      const op = before === null ? "c" : after === null ? "d" : "u";
      const message = `{"before": ${jsonOf(before, table)}, "after": ${jsonOf(after, table)}, "op": "${op}"}`;
      return before === after ? [] : [message];
    });
  });
  return times(byRow.flat().length, () => dice.pick(byRow.filter(({ length }) => length > 0)).shift()!);
}
