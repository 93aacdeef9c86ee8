import { expect, test } from "vitest";
import { isComplete, parseScript } from "../../src/sql/parser/script.js";

const INSERT = "INSERT INTO t SELECT CASE WHEN a THEN 1 END";

test.each(["EXECUTE STATEMENT SET BEGIN", "begin statement set;", "EXPLAIN PLAN FOR STATEMENT SET BEGIN"])(
  "%s is one statement up to its END",
  (opening) => {
    const open = `${opening} ${INSERT}; ${INSERT};`;
    expect([open, `${open} END`, `${open} END;`].map(isComplete)).toEqual([false, false, true]);
    expect([...parseScript(`${open} END; SELECT 1`)].map(({ text }) => text)).toEqual([`${open} END`, "SELECT 1"]);
  },
);
