import { isText, type SqlType, STRING } from "../../../data/types.js";
import { type DateOrder, type DecimalSeparator, plainMoment, plainNumber } from "../text/local-spellings.js";
import { TypeGuess } from "../text/type-guess.js";

/** A convention that a file may follow. */
export type Convention = DecimalSeparator | DateOrder;
export const SEPARATORS: readonly DecimalSeparator[] = [".", ","];
export const ORDERS: readonly DateOrder[] = ["DMY", "MDY", "YMD"];

export interface Cell {
  readonly text: string;
  /** The file and line. */
  readonly place: () => string;
}

/** Values that no convention changes: most of a clean file. */
const PLAIN = /^(?:-?\d+|\d{4}-\d\d-\d\d(?:[ T][\d:.]+Z?)?)$/;
const NUMBER_LIKE = /^(?:[-−(]?[.,]?\d[\d.,'’\s]*(?:[eE][+-]?\d+)?[-)]?|nan|-?inf)$/;
const CODE = /^(?:0|\+)\d/;
/** Beyond this many, words are what the column is for. */
const MAX_STRAYS = 50;

/** The type of a column under each convention for numbers and dates. */
export class ColumnGuess {
  /** The first value that depends on a convention. */
  example: Cell | undefined;
  /** The first value whose spelling is not the plain one. */
  respelled: Cell | undefined;
  sawComma = false;
  private readonly common = new TypeGuess();
  private readonly readings = new Map([...SEPARATORS, ...ORDERS].map((key) => [key, new TypeGuess()]));
  private firstStray: Cell | undefined;
  private strays = 0;
  private values = 0;
  /** The length of all values so far, if they are digits in groups such as `123 456 789`. */
  private groupedLength: number | undefined;

  add(untrimmed: string, place: () => string): void {
    const text = untrimmed.trim();
    if (text === "" || this.hopeless) return;
    const grouped = /^\d+( \d{3})+$/.test(text) && (this.groupedLength ?? text.length) === text.length;
    this.groupedLength = grouped ? text.length : 0;
    this.values++;
    if (!(PLAIN.test(text) ? this.common.add(text) : this.addSpelled({ text, place }))) {
      this.strays++;
      this.firstStray ??= { text, place };
    }
  }

  /** STRING, if the values do not follow the convention. Without one, only the values that need none count. */
  typeUnder(convention?: Convention): SqlType {
    // Groups that are all alike are telephone or account numbers.
    if (this.groupedLength) return STRING;
    return convention === undefined ? this.common.type : this.common.with(this.readings.get(convention)!).type;
  }

  fitting<T extends Convention>(conventions: readonly T[]): T[] {
    return conventions.filter((convention) => !isText(this.typeUnder(convention)));
  }

  get hasExponentCodes(): boolean {
    return this.example !== undefined && this.common.with(this.readings.get(".")!).hasExponentCodes;
  }

  get empty(): boolean {
    return this.values === 0;
  }

  /** Under some convention, the column is not text. */
  get typed(): boolean {
    return this.example === undefined ? !isText(this.typeUnder()) : this.fitting([...SEPARATORS, ...ORDERS]).length > 0;
  }

  /** A value that makes text of a column whose values are mostly something else. Codes are meant to. */
  get stray(): Cell | undefined {
    const rare = !this.hopeless && 2 * this.strays <= this.values;
    return rare && !CODE.test(this.firstStray?.text ?? "") ? this.firstStray : undefined;
  }

  private get hopeless(): boolean {
    return this.strays > MAX_STRAYS && 2 * this.strays > this.values;
  }

  /** Returns whether some convention makes the value more than text. */
  private addSpelled(cell: Cell): boolean {
    const { text } = cell;
    const moment = plainMoment(text, undefined);
    const dated = moment === text && plainMoment(text, "DMY") !== text;
    if (moment !== text || dated) this.respelled ??= cell;
    if (!dated && (moment !== text || !NUMBER_LIKE.test(text))) return this.common.add(moment);
    this.example ??= cell;
    this.sawComma ||= text.includes(",");
    let typed = false;
    for (const separator of SEPARATORS) {
      const plain = dated ? undefined : plainNumber(text, separator);
      typed = this.readings.get(separator)!.add(plain ?? "") || typed;
    }
    for (const order of ORDERS) typed = this.readings.get(order)!.add(dated ? plainMoment(text, order) : "") || typed;
    if (/[.,]/.test(text) && !/[.,]/.test(this.example.text)) this.example = cell;
    return typed;
  }
}

/** Whether text, taken alone, could be a number, a date, a time or a boolean. */
export function isTyped(text: string): boolean {
  const guess = new ColumnGuess();
  guess.add(text, () => "");
  return guess.typed;
}
