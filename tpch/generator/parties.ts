import type { BytesColumn, Column } from "../../src/data/batch.js";
import { encodeUtf8 } from "../../src/data/utf8.js";
import { ADDRESS_ALPHABET, NATIONS, REGION_OF_NATION, REGIONS, SEGMENTS } from "./domains.js";
import type { Random } from "./random.js";
import { coded, numberedNames, numbers, type Rows } from "./rows.js";

export function region(rows: Rows): Column[] {
  const keys = rows.compute((row) => rows.key(row) - 1);
  return [numbers(keys), coded(REGIONS, keys), rows.comments([1500869201, 2], 28, 115)];
}

export function nation(rows: Rows): Column[] {
  const keys = rows.compute((row) => rows.key(row) - 1);
  const regions = keys.map((key) => REGION_OF_NATION[key]);
  return [numbers(keys), coded(NATIONS, keys), numbers(regions), rows.comments([606179079, 2], 28, 115)];
}

export function supplier(rows: Rows): Column[] {
  const comments = rows.comments([1341315363, 2], 25, 100);
  plantReviews(rows, comments);
  const seeds = { address: 706178559, nation: 110356601, phone: 884434366, balance: 962338209 };
  return [...party(rows, "Supplier", seeds), comments];
}

export function customer(rows: Rows): Column[] {
  const seeds = { address: 881155353, nation: 1489529863, phone: 1521138112, balance: 298370230 };
  return [
    ...party(rows, "Customer", seeds),
    rows.pick([1140279430, 1], SEGMENTS),
    rows.comments([1335826707, 2], 29, 116),
  ];
}

/** The columns that suppliers and customers both start with. */
function party(rows: Rows, role: string, seeds: Record<"address" | "nation" | "phone" | "balance", number>): Column[] {
  const keys = rows.compute((row) => rows.key(row));
  const nations = rows.uniform([seeds.nation, 1], 0, NATIONS.length - 1);
  return [
    numbers(keys),
    numberedNames(role, keys),
    rows.text([seeds.address, 9], address),
    numbers(nations),
    rows.text([seeds.phone, 3], (random, row) =>
      [nations[row] + 10, random.between(100, 999), random.between(100, 999), random.between(1000, 9999)].join("-"),
    ),
    numbers(rows.uniform([seeds.balance, 1], -99_999, 999_999)),
  ];
}

function address(random: Random): string {
  const length = random.between(10, 40);
  let text = "";
  for (let index = 0, bits = 0; index < length; index++, bits >>= 6) {
    // The width of this range overflows in dbgen, which negates the draw.
    if (index % 5 === 0) bits = -random.between(0, 2 ** 31 - 1);
    text += ADDRESS_ALPHABET[bits & 63];
  }
  return text;
}

/** Writes "Customer ", and later "Complaints" or "Recommends", over one comment in a thousand. */
function plantReviews(rows: Rows, { offsets, bytes }: BytesColumn): void {
  const subject = encodeUtf8("Customer ");
  const [complaint, praise] = [encodeUtf8("Complaints"), encodeUtf8("Recommends")];
  const room = (row: number): number => offsets[row + 1] - offsets[row] - subject.length - praise.length;
  const chances = rows.uniform([202794285, 1], 1, 10_000);
  const moods = rows.uniform([753643799, 1], 0, 100);
  const gaps = rows.draw([263032577, 1], (random, row) => random.between(0, room(row)));
  const starts = rows.draw([715851524, 1], (random, row) => offsets[row] + random.between(0, room(row) - gaps[row]));
  for (let row = 0; row < rows.length; row++) {
    if (chances[row] > 10) continue;
    bytes.set(subject, starts[row]);
    bytes.set(moods[row] < 50 ? complaint : praise, starts[row] + subject.length + gaps[row]);
  }
}
