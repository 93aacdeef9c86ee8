/** The proleptic Gregorian calendar from year 0 to 9999. Years count from March, which puts the leap day last. */

const DAYS_PER_ERA: u32 = 146_097;
/** From 1 March of the year -400, so that nothing is negative. */
const DAYS_BEFORE_EPOCH: u32 = 719_468 + DAYS_PER_ERA;

export function daysOf(year: u32, month: u32, day: u32): i32 {
  const early = <u32>(month <= 2);
  return startOfYear(year + 400 - early) + (153 * (month + 12 * early - 3) + 2) / 5 + day - 1 - DAYS_BEFORE_EPOCH;
}

function startOfYear(year: u32): u32 {
  return 365 * year + year / 4 - year / 100 + year / 400;
}

export function isValidDate(year: u32, month: u32, day: u32): bool {
  if (month - 1 >= 12) return false;
  if (day - 1 < 28) return true;
  if (month != 2) return day - 1 < 30 + ((month + (month >> 3)) & 1);
  return day == 29 && year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

/** As the digits `yyyymmdd`. */
export function civilOf(days: i32): u32 {
  const total: u32 = days + DAYS_BEFORE_EPOCH;
  // The estimate is right or one too high.
  let year = <u32>((400 * <u64>(total + 2)) / DAYS_PER_ERA);
  if (startOfYear(year) > total) year--;
  const elapsed = total - startOfYear(year);
  const month = (5 * elapsed + 2) / 153;
  const day = elapsed - (153 * month + 2) / 5 + 1;
  return (month < 10 ? 100 * (year - 400) + month + 3 : 100 * (year - 399) + month - 9) * 100 + day;
}
