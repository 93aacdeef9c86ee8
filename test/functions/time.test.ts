import fc from "fast-check";
import { expect, test } from "vitest";
import { parseInterval } from "../../src/data/text/intervals.js";
import { formatTimestamp, parseTimestamp } from "../../src/data/text/temporal.js";
import { civilOf, daysOf, isoWeekdayOf, MS_PER_DAY, MS_PER_HOUR, yearOf } from "../../src/data/time/calendar.js";
import { findTimeZone, timeZoneNamed, toInstant, toLocal } from "../../src/data/time/zones.js";
import { timestamp } from "../../src/data/types.js";

const seeded = { seed: 1, numRuns: 1000 };

test("the calendar agrees with Date on every day of a 400-year cycle, and far from 1970", () => {
  const cycle = Array.from({ length: 146_097 }, (_, index) => index - 70_000);
  const distant = fc.sample(fc.integer({ min: -100_000_000, max: 100_000_000 }), seeded);
  const wrong = [...cycle, ...distant].filter((days) => {
    const date = new Date(days * MS_PER_DAY);
    const { year, month, day } = civilOf(days);
    const actual = [year, yearOf(days), month - 1, day, isoWeekdayOf(days) % 7, daysOf(year, month, day)];
    const expected = [date.getUTCFullYear(), date.getUTCFullYear(), date.getUTCMonth(), date.getUTCDate()];
    return actual.join() !== [...expected, date.getUTCDay(), days].join();
  });
  expect(wrong).toEqual([]);
});

test("timestamps of every precision survive parsing and printing", () => {
  const dates = fc.date({ min: new Date("0001-01-01"), max: new Date("9999-12-31"), noInvalidDate: true });
  fc.assert(
    fc.property(dates, fc.stringMatching(/^[0-9]{0,9}$/), (date, fraction) => {
      const text = date.toISOString().slice(0, 19).replace("T", " ") + (fraction && `.${fraction}`);
      const type = timestamp(fraction.length);
      expect(formatTimestamp(parseTimestamp(text, type)!, type)).toBe(text);
    }),
    seeded,
  );
});

test("a zone changes its offset at the very millisecond", () => {
  const zone = timeZoneNamed("Australia/Lord_Howe");
  const change = Date.parse("2024-10-05T15:30:00Z");
  expect([zone.offsetAt(change - 1), zone.offsetAt(change)]).toEqual([10.5 * MS_PER_HOUR, 11 * MS_PER_HOUR]);
});

test("a local time leads back to its instant, or to the first of two", () => {
  const zone = timeZoneNamed("America/New_York");
  for (const day of ["2024-03-10", "2024-11-03"]) {
    for (let hour = 0; hour < 24; hour++) {
      const instant = Date.parse(day) + hour * MS_PER_HOUR;
      const isRepeated = day === "2024-11-03" && hour === 6;
      expect(toInstant(toLocal(instant, zone), zone)).toBe(isRepeated ? instant - MS_PER_HOUR : instant);
    }
  }
});

test.each([
  ["UTC", 0],
  ["GMT+08:00", 8],
  ["-03:30", -3.5],
  ["Asia/Kolkata", 5.5],
  ["GMT+19:00", undefined],
  ["Mars/Olympus", undefined],
  ["", undefined],
])("the zone '%s' is %s hours ahead", (name, hours) => {
  expect(findTimeZone(name)?.offsetAt(0)).toBe(hours === undefined ? undefined : hours * MS_PER_HOUR);
});

test.each([
  ["-1-02", "YEAR", "MONTH", -14],
  ["1-12", "YEAR", "MONTH", undefined],
  ["100", "DAY", "DAY", 100 * MS_PER_DAY],
  ["90:01.5", "MINUTE", "SECOND", 5_401_500],
  ["1 24", "DAY", "HOUR", undefined],
  ["1.5", "HOUR", "HOUR", undefined],
] as const)("INTERVAL '%s' %s TO %s is %s", (text, first, last, expected) => {
  expect(parseInterval(text, first, last)).toBe(expected);
});
