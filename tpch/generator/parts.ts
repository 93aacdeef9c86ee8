import type { Column } from "../../src/data/batch.js";
import { unitCount } from "../scale.js";
import { COLORS, CONTAINERS, PART_TYPES } from "./domains.js";
import type { Random } from "./random.js";
import { coded, numbers, type Rows } from "./rows.js";

export const SUPPLIERS_PER_PART = 4;

const DIGITS = [1, 2, 3, 4, 5];
const MANUFACTURERS = DIGITS.map((digit) => `Manufacturer#${digit}`);
const BRANDS = DIGITS.flatMap((manufacturer) => DIGITS.map((digit) => `Brand#${manufacturer}${digit}`));

export function part(rows: Rows): Column[] {
  const keys = rows.compute((row) => rows.key(row));
  const manufacturers = rows.uniform([1, 1], 0, 4);
  const brands = rows.draw([46831694, 1], (random, row) => 5 * manufacturers[row] + random.between(0, 4));
  return [
    numbers(keys),
    rows.text([709314158, 92], partName),
    coded(MANUFACTURERS, manufacturers),
    coded(BRANDS, brands),
    rows.pick([1841581359, 1], PART_TYPES),
    numbers(rows.uniform([1193163244, 1], 1, 50)),
    rows.pick([727633698, 1], CONTAINERS),
    numbers(keys.map(retailCents)),
    rows.comments([804159733, 2], 5, 22),
  ];
}

export function partsupp(parts: Rows, scaleFactor: number): Column[] {
  const rows = parts.children(parts.compute(() => SUPPLIERS_PER_PART));
  const suppliers = unitCount("supplier", scaleFactor);
  return [
    numbers(rows.compute((row) => rows.key(row))),
    numbers(rows.compute((row) => supplierOf(rows.key(row), rows.rank[row], suppliers))),
    numbers(rows.uniform([1671059989, 4], 1, 9999)),
    numbers(rows.uniform([1051288424, 4], 100, 100_000)),
    rows.comments([1961692154, 8], 49, 198),
  ];
}

export function retailCents(partKey: number): number {
  return 90_000 + (Math.floor(partKey / 10) % 20_001) + 100 * (partKey % 1000);
}

export function supplierOf(partKey: number, rank: number, suppliers: number): number {
  const stride = Math.floor(suppliers / SUPPLIERS_PER_PART) + Math.floor((partKey - 1) / suppliers);
  return ((partKey + rank * stride) % suppliers) + 1;
}

/** The first five colours of a shuffle. */
function partName(random: Random): string {
  const colors = [...COLORS];
  for (let index = 0; index < 5; index++) {
    const other = random.between(index, colors.length - 1);
    [colors[index], colors[other]] = [colors[other], colors[index]];
  }
  return colors.slice(0, 5).join(" ");
}
