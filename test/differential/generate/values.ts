import { type Dice, times } from "./dice.js";
import { type Type, wholeDigits } from "./types.js";

const PLAIN_TEXTS = ["a", "b", "ab", "", "12", "abc", "B", "ba", "-7"];

const ODD_TEXTS = [
  ...[" ", "a ", " a b ", "it's", "100%", "a_b", "a\\b", "a\nb", '"', "NULL", "007", "2147483648"],
  // The last two are in one order by code point and in the other by UTF-16 unit.
  ...["é", "e\u0301", "Straße", "ЖЖж", "日本語", "a😀b😀", "\uFF5E", "😀"],
  ...["abcdefgh", "abcdefghi", "abcdefghijklmnopq", "abcdefghijklmnopr", "ab".repeat(40)],
];

const ODD_DOUBLES = ["NaN", "NaN", "Infinity", "-Infinity", "-0.0", "0.1", "-2.5", "2147483648", "16777217"];
const HUGE_DOUBLES = ["1.7976931348623157e308", "4.9e-324", "9007199254740992", "-9223372036854775808", "1e-7"];
const ODD_DATES = ["1970-01-01", "1969-12-31", "2000-02-29", "1900-03-01", "2023-12-31", "0100-01-31", "9000-12-31"];

/** Powers of two at which the encodings of a column change, or doubles stop being exact. */
const EDGE_BITS = [7n, 8n, 15n, 16n, 31n, 32n, 52n, 53n, 63n, 64n];

/** The text of the type's nth everyday value. Numbers of different types meet. */
export function plainValue(type: Type, n: number): string {
  switch (type.family) {
    case "boolean":
      return String(n % 2 === 0);
    case "integer":
      return String(n);
    case "decimal":
    case "floating":
      return type.scale === 0 || n % 3 < 2 ? String(n) : `${n - 1}.25`;
    case "text":
      return PLAIN_TEXTS[n % PLAIN_TEXTS.length];
    case "date":
      return new Date(Date.UTC(2024, 0, 31 + 29 * n)).toISOString().slice(0, 10);
    case "timestamp":
      return timestampText(n * 45_000_500);
  }
}

export function oddValue(type: Type, dice: Dice): string {
  switch (type.family) {
    case "boolean":
      return plainValue(type, dice.below(2));
    case "integer":
      return String(oddInteger(-(2n ** BigInt(type.bits! - 1)), 2n ** BigInt(type.bits! - 1) - 1n, dice));
    case "decimal": {
      const most = 10n ** BigInt(type.precision!) - 1n;
      return decimalText(oddInteger(-most, most, dice), type);
    }
    case "floating":
      return dice.pick(type.name === "DOUBLE" && dice.chance(0.3) ? HUGE_DOUBLES : ODD_DOUBLES);
    case "text":
      return dice.pick(ODD_TEXTS);
    case "date":
      return dice.pick(ODD_DATES);
    case "timestamp": {
      const time = dice.pick(["00:00:00.000000", "23:59:59.999999", "12:30:00.000001"]);
      return `${dice.pick(ODD_DATES)} ${time.slice(0, 9 + type.precision!)}`;
    }
  }
}

/** So many milliseconds into 2024. */
export const timestampText = (ms: number) =>
  new Date(Date.UTC(2024, 0, 1) + ms).toISOString().replace("T", " ").slice(0, -1);

function oddInteger(least: bigint, most: bigint, dice: Dice): bigint {
  const sign = dice.pick([1n, -1n]);
  const value = dice.choose(
    [2, () => dice.pick([least, most])],
    [2, () => BigInt(-dice.between(1, 5))],
    [
      4,
      () => sign * (2n ** dice.pick(EDGE_BITS.filter((bits) => 2n ** bits <= most + 1n)) + BigInt(dice.below(3) - 1)),
    ],
    [2, () => sign * BigInt(times(dice.between(1, String(most).length), () => dice.pick([0, 1, 4, 5, 5, 9])).join(""))],
  );
  return value < least ? least : value > most ? most : value;
}

function decimalText(unscaled: bigint, type: Type): string {
  const digits = String(unscaled < 0n ? -unscaled : unscaled).padStart(type.precision!, "0");
  const whole = BigInt(digits.slice(0, wholeDigits(type)));
  return `${unscaled < 0n ? "-" : ""}${whole}${type.scale === 0 ? "" : `.${digits.slice(wholeDigits(type))}`}`;
}
