import { ticksOf } from "../../data/time/ticks.js";
import { timeZoneNamed, toLocal } from "../../data/time/zones.js";
import { DATE, type SqlType, type TemporalType, time, timestamp, timestampLtz } from "../../data/types.js";
import { prepared, scalar } from "../define.js";
import type { ScalarFunction } from "../definition.js";
import { anyTimestamp } from "../parameters.js";
import { likeFirst } from "../typing.js";
import { localMsWriter } from "./conversions.js";

const INSTANT = timestampLtz(3);

/** The start of the statement on the session's clock. */
function localStart(name: string, type: SqlType): ScalarFunction {
  const body = prepared((_call, { startMs, timeZone }) => {
    const value = localMsWriter(type, timeZone)(toLocal(startMs, timeZoneNamed(timeZone)), 0);
    return () => value;
  });
  return scalar(name, [], type, body);
}

const start = prepared(
  (_call, { startMs }) =>
    () =>
      startMs,
);

const processingTime = prepared((_call, context) => () => context.nowMs?.() ?? context.startMs);

const currentWatermark = prepared(({ result }, context) => () => {
  const { watermark = -Infinity } = context;
  return Number.isFinite(watermark) ? ticksOf(watermark, 0, result as TemporalType) : null;
});

export const clock: readonly ScalarFunction[] = [
  localStart("CURRENT_DATE", DATE),
  localStart("CURRENT_TIME", time(0)),
  localStart("LOCALTIME", time(0)),
  localStart("LOCALTIMESTAMP", timestamp(3)),
  scalar("CURRENT_TIMESTAMP", [], INSTANT, start, { aliases: ["NOW"] }),
  scalar("CURRENT_ROW_TIMESTAMP", [], INSTANT, Date.now, { volatile: true }),
  scalar("PROCTIME", [], INSTANT, processingTime, { volatile: true }),
  scalar("CURRENT_WATERMARK", [anyTimestamp], likeFirst, currentWatermark, { volatile: true, acceptsNulls: true }),
];
