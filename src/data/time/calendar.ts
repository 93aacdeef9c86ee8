/** The proleptic Gregorian calendar over days since 1970-01-01. Months and days of the month count from 1. */

export const MS_PER_SECOND = 1000;
export const MS_PER_MINUTE = 60_000;
export const MS_PER_HOUR = 3_600_000;
export const MS_PER_DAY = 86_400_000;

export interface CivilDate {
  readonly year: number;
  readonly month: number;
  readonly day: number;
}

/** Years are counted from March here, which puts the leap day last. This many days lie before 1970-01-01. */
const DAYS_BEFORE_EPOCH = 719_468;
const DAYS_PER_YEAR = 365.2425;

function startOfMarchYear(year: number): number {
  return 365 * year + (year >> 2) - Math.floor(year / 100) + Math.floor(year / 400) - DAYS_BEFORE_EPOCH;
}

function marchYearOf(days: number): number {
  // The estimate is right or one too high.
  const year = Math.floor((days + DAYS_BEFORE_EPOCH + 2) / DAYS_PER_YEAR);
  return startOfMarchYear(year) > days ? year - 1 : year;
}

/** From March on, month lengths repeat in groups of five that take 153 days. */
function daysBeforeMarchMonth(month: number): number {
  return ((153 * month + 2) / 5) | 0;
}

export function daysOf(year: number, month: number, day: number): number {
  return startOfMarchYear(month > 2 ? year : year - 1) + daysBeforeMarchMonth((month + 9) % 12) + day - 1;
}

export function civilOf(days: number): CivilDate {
  const year = marchYearOf(days);
  const elapsed = days - startOfMarchYear(year);
  const month = ((5 * elapsed + 2) / 153) | 0;
  const day = elapsed - daysBeforeMarchMonth(month) + 1;
  return { year: month < 10 ? year : year + 1, month: month < 10 ? month + 3 : month - 9, day };
}

const DAYS_FROM_MARCH_TO_JANUARY = 306;

export function yearOf(days: number): number {
  const year = marchYearOf(days);
  return days - startOfMarchYear(year) < DAYS_FROM_MARCH_TO_JANUARY ? year : year + 1;
}

function daysInMonth(year: number, month: number): number {
  if (month !== 2) return month === 4 || month === 6 || month === 9 || month === 11 ? 30 : 31;
  return year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0) ? 29 : 28;
}

export function isValidDate(year: number, month: number, day: number): boolean {
  return month >= 1 && month <= 12 && day >= 1 && day <= daysInMonth(year, month);
}

/** Never negative, unlike `%`. */
export function floorMod(value: number, modulus: number): number {
  return value - Math.floor(value / modulus) * modulus;
}

/** Monday is 1 and Sunday is 7. */
export function isoWeekdayOf(days: number): number {
  return floorMod(days + 3, 7) + 1;
}

export function dayOfYear(days: number): number {
  return days - daysOf(yearOf(days), 1, 1) + 1;
}

/** An ISO week belongs to the year of its Thursday. */
export function isoWeekOf(days: number): { readonly year: number; readonly week: number } {
  const thursday = days - isoWeekdayOf(days) + 4;
  return { year: yearOf(thursday), week: Math.ceil(dayOfYear(thursday) / 7) };
}

/** A day that the new month lacks becomes its last. */
export function addMonths(days: number, months: number): number {
  const start = civilOf(days);
  const total = start.year * 12 + start.month - 1 + months;
  const year = Math.floor(total / 12);
  const month = total - year * 12 + 1;
  return daysOf(year, month, Math.min(start.day, daysInMonth(year, month)));
}
