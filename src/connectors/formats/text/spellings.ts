import { isInteger, isTimestamp, scaleOf, type SqlType, ticksPerMs } from "../../../data/types.js";
import { AS_BOOLEAN, AS_DATE, AS_DOUBLE, AS_FLOAT, AS_SCALED, AS_TIMESTAMP } from "../kernels/constants.js";

const SPELLINGS: Partial<Record<SqlType["kind"], number>> = {
  DECIMAL: AS_SCALED,
  DOUBLE: AS_DOUBLE,
  FLOAT: AS_FLOAT,
  BOOLEAN: AS_BOOLEAN,
  DATE: AS_DATE,
  TIMESTAMP: AS_TIMESTAMP,
  TIMESTAMP_LTZ: AS_TIMESTAMP,
};

/** How the kernels know a type that is stored as numbers, if they do. */
export function spellingOf(type: SqlType): number | undefined {
  return isInteger(type) ? AS_SCALED : SPELLINGS[type.kind];
}

/** The digits after the point that a stored value has. */
export function storedScaleOf(type: SqlType): number {
  return isTimestamp(type) ? 3 + Math.round(Math.log10(ticksPerMs(type))) : scaleOf(type);
}
