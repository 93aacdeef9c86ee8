import { afterAll, describe, expect, test } from "vitest";
import { MODES, runWorkload } from "../../bench/growth/run-workload.js";
import { WORKLOADS } from "../../bench/growth/workloads.js";
import { connect } from "../../src/index.js";

const db = await connect({ onNotice() {} });
afterAll(() => db.close());

/** One of each kind. With `WEIR_RUNS`, every workload runs in both modes, as it does in the benchmark. */
const USUAL = {
  batch: /^(in-numbers|or|case|columns-(select|insert|group|join|sort|parquet)|union|join-(chain|clique)|files-csv)$/,
  streaming: /^(in-texts|and|columns-(group|join|csv)|union-all|join-star|inferred-json)$/,
};

describe.each(MODES)("the answer is right at full size in %s", (mode) => {
  test.each(WORKLOADS.filter(({ name }) => process.env.WEIR_RUNS !== undefined || USUAL[mode].test(name)))(
    "$name",
    async (workload) => {
      const { rows, answer } = await runWorkload(db, workload, workload.size, mode);
      expect(rows).toEqual(answer);
    },
  );
});
