import type { Column } from "../../src/data/batch.js";
import { unitCount } from "../scale.js";
import { PRIORITIES, SHIP_INSTRUCTIONS, SHIP_MODES } from "./domains.js";
import { retailCents, supplierOf, SUPPLIERS_PER_PART } from "./parts.js";
import { coded, numberedNames, numbers, type Rows } from "./rows.js";

const day = (date: string): number => Date.parse(date) / 86_400_000;
const FIRST_ORDER_DAY = day("1992-01-01");
const LAST_ORDER_DAY = day("1998-08-02");
/** What has not happened by this day is still open. */
const TODAY = day("1995-06-17");

/** What both tables need to know about the lines of some orders. */
interface Lines {
  readonly rows: Rows;
  /** By order. The rest is by line. */
  readonly orderDates: Float64Array;
  readonly parts: Float64Array;
  readonly quantities: Float64Array;
  readonly prices: Float64Array;
  readonly discounts: Float64Array;
  readonly taxes: Float64Array;
  readonly shipDates: Float64Array;
}

export function orders(rows: Rows, scaleFactor: number): Column[] {
  const lines = linesOf(rows, scaleFactor);
  const customers = unitCount("customer", scaleFactor);
  // A third of the customers never order.
  const buyer = (key: number): number => (key % 3 !== 0 ? key : key === customers ? key - 1 : key + 1);
  return [
    numbers(rows.compute((row) => orderKey(rows.key(row)))),
    numbers(rows.uniform([851767375, 1], 1, customers).map(buyer)),
    statuses(rows, lines),
    numbers(totalPrices(rows, lines)),
    numbers(lines.orderDates),
    rows.pick([591449447, 1], PRIORITIES),
    numberedNames("Clerk", rows.uniform([1171034773, 1], 1, 1000 * Math.max(1, scaleFactor))),
    numbers(rows.compute(() => 0)),
    rows.comments([276090261, 2], 19, 78),
  ];
}

export function lineitem(parents: Rows, scaleFactor: number): Column[] {
  const { rows, orderDates, parts, quantities, prices, discounts, taxes, shipDates } = linesOf(parents, scaleFactor);
  const suppliers = unitCount("supplier", scaleFactor);
  const supplierRanks = rows.uniform([2095021727, 7], 0, SUPPLIERS_PER_PART - 1);
  const receiptDates = rows.draw([373135028, 7], (random, row) => shipDates[row] + random.between(1, 30));
  const returnFlags = rows.draw([717419739, 7], (random, row) =>
    receiptDates[row] > TODAY ? 2 : random.between(0, 1),
  );
  const open = rows.compute((row) => Number(shipDates[row] > TODAY));
  return [
    numbers(rows.compute((row) => orderKey(rows.key(row)))),
    numbers(parts),
    numbers(rows.compute((row) => supplierOf(parts[row], supplierRanks[row], suppliers))),
    numbers(rows.compute((row) => rows.rank[row] + 1)),
    numbers(rows.compute((row) => 100 * quantities[row])),
    numbers(prices),
    numbers(discounts),
    numbers(taxes),
    coded(["R", "A", "N"], returnFlags),
    coded(["F", "O"], open),
    numbers(shipDates),
    numbers(rows.draw([904914315, 7], (random, row) => orderDates[rows.unit[row]] + random.between(30, 90))),
    numbers(receiptDates),
    rows.pick([1371272478, 7], SHIP_INSTRUCTIONS),
    rows.pick([675466456, 7], SHIP_MODES),
    rows.comments([1095462486, 14], 10, 43),
  ];
}

function linesOf(parents: Rows, scaleFactor: number): Lines {
  const rows = parents.children(parents.uniform([1434868289, 1], 1, 7));
  const orderDates = parents.uniform([1066728069, 1], FIRST_ORDER_DAY, LAST_ORDER_DAY);
  const parts = rows.uniform([1808217256, 7], 1, unitCount("part", scaleFactor));
  const quantities = rows.uniform([209208115, 7], 1, 50);
  return {
    rows,
    orderDates,
    parts,
    quantities,
    prices: rows.compute((row) => quantities[row] * retailCents(parts[row])),
    discounts: rows.uniform([554590007, 7], 0, 10),
    taxes: rows.uniform([721958466, 7], 0, 8),
    shipDates: rows.draw([1769349045, 7], (random, row) => orderDates[rows.unit[row]] + random.between(1, 121)),
  };
}

/** Keys are sparse: 8 of every 32 are used. */
function orderKey(number: number): number {
  return 32 * Math.floor(number / 8) + (number % 8);
}

function statuses(parents: Rows, { rows, shipDates }: Lines): Column {
  // One bit for a shipped line and one for an open line.
  const seen = new Float64Array(parents.length);
  for (let row = 0; row < rows.length; row++) seen[rows.unit[row]] |= shipDates[row] > TODAY ? 2 : 1;
  const positions = seen.map((bits) => bits - 1);
  return coded(["F", "O", "P"], positions);
}

function totalPrices(parents: Rows, { rows, prices, discounts, taxes }: Lines): Float64Array {
  const totals = new Float64Array(parents.length);
  for (let row = 0; row < rows.length; row++) {
    const discounted = Math.floor((prices[row] * (100 - discounts[row])) / 100);
    totals[rows.unit[row]] += Math.floor((discounted * (100 + taxes[row])) / 100);
  }
  return totals;
}
