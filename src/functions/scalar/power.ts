/** A number held as the sum of two doubles, which gives it twice the digits. */
type Wide = readonly [high: number, low: number];

/** Halves whose products with each other are exact. */
function split(value: number): Wide {
  const scaled = value * (2 ** 27 + 1);
  const high = scaled - (scaled - value);
  return [high, value - high];
}

/** Dekker's product. */
function times([a, aRest]: Wide, [b, bRest]: Wide): Wide {
  const [[aHigh, aLow], [bHigh, bLow]] = [split(a), split(b)];
  const product = a * b;
  const rest = aHigh * bHigh - product + aHigh * bLow + aLow * bHigh + aLow * bLow + (a * bRest + aRest * b);
  return [product + rest, product - (product + rest) + rest];
}

const MAX_WHOLE_EXPONENT = 1024;

/** `Math.pow` is often one bit off, even for 10^-5, where Java is not. So whole exponents are multiplied out. */
export function power(base: number, exponent: number): number {
  if (exponent === 2) return base * base;
  const estimate = Math.pow(base, exponent);
  const isModerate = Math.abs(estimate) > 1e-280 && Math.abs(estimate) < 1e280;
  if (!isModerate || !Number.isInteger(exponent) || Math.abs(exponent) > MAX_WHOLE_EXPONENT) return estimate;
  let result: Wide = [1, 0];
  let square: Wide = [base, 0];
  for (let bits = Math.abs(exponent); bits > 0; bits >>= 1, square = times(square, square)) {
    if (bits & 1) result = times(result, square);
  }
  if (exponent >= 0) return result[0];
  const [high, low] = times(result, [estimate, 0]);
  return estimate + estimate * (1 - high - low);
}
