import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { Session } from "../../src/client/session.js";
import { runSql } from "../support/sessions.js";
import { AWKWARD, COLUMNS, each, literal, name, ROW_QUERY, VALUES_QUERY } from "./awkward.js";

const NAMES = each(name);
const like = (text: string) => `${literal(`%${text.replace(/[%_!]/g, "!$&")}`)} ESCAPE '!'`;
const session = new Session();
const rowsOf = async (sql: string) => (await runSql(session, sql)).rows;

beforeAll(() => rowsOf(`CREATE TABLE wide AS ${ROW_QUERY}; CREATE TABLE tall AS ${VALUES_QUERY}`));
afterAll(() => session.close());

describe.each(["batch", "streaming"])("in %s", (mode) => {
  beforeAll(() => rowsOf(`SET 'execution.runtime-mode' = '${mode}'`));

  test.each([
    ["a filter", `SELECT * FROM wide WHERE ${each((text) => `${name(text)} = ${literal(text)}`, " AND ")}`],
    ["calls", `SELECT ${each((text) => `REVERSE(REVERSE(${name(text)})) || '' AS ${name(text)}`)} FROM wide`],
    ["groups", `SELECT ${NAMES} FROM wide GROUP BY ${NAMES}`],
    ["aggregates", `SELECT ${each((text) => `MAX(${name(text)}) AS ${name(text)}`)} FROM wide`],
    ["a join", `SELECT * FROM wide AS ${name("*/")} JOIN wide AS __proto__ USING (${NAMES})`],
    ["a sort", `SELECT * FROM wide ORDER BY ${NAMES} LIMIT 1`],
    [
      "fields",
      `SELECT ${each((text) => `r.${name(text)}`)} FROM (SELECT CAST(ROW(${NAMES}) AS ROW<${COLUMNS}>) AS r FROM wide)`,
    ],
    [
      "the keys of a map",
      `SELECT ${each((text) => `m[${literal(text)}] AS ${name(text)}`)}
       FROM (SELECT MAP[${each((text) => `${name(text)}, ${name(text)}`)}] AS m FROM wide)`,
    ],
  ])("names stay names in %s", async (_, sql) => {
    expect(await runSql(session, sql)).toMatchObject({ names: AWKWARD, rows: [AWKWARD] });
  });

  test.each([
    ["IN", `s IN (${each(literal)})`],
    ["CASE", `n = CASE s ${each((text, n) => `WHEN ${literal(text)} THEN ${n}`, " ")} END`],
    ["LIKE", each((text, n) => `(s LIKE ${like(text)} AND n = ${n})`, " OR ")],
    ["a quoted regular expression", `REGEXP(s, '^\\Q' || s || '\\E$')`],
    ["replacements", "REPLACE('<x>', 'x', s) = '<' || s || '>' AND REGEXP_REPLACE('x', 'x', s) = s"],
    [
      "JSON",
      `JSON_VALUE(JSON_OBJECT(s VALUE s), '$[''' || REPLACE(REPLACE(s, '\\', '\\\\'), '''', '\\''') || ''']') = s`,
    ],
  ])("values stay values in %s", async (_, condition) => {
    expect((await rowsOf(`SELECT s FROM tall WHERE ${condition}`)).flat().sort()).toEqual(AWKWARD.toSorted());
  });

  test("what every object inherits is no member of a map or a document", async () => {
    const sql =
      "SELECT MAP['a', 'b'][s], JSON_VALUE('{}', '$.' || s) FROM tall WHERE s IN ('constructor', '__proto__')";
    expect((await rowsOf(sql)).flat()).toEqual(["NULL", "NULL", "NULL", "NULL"]);
  });
});

test("names stay names in windows and patterns", async () => {
  const [a, b, time] = ["__proto__", "constructor", "*/ ${x}\n"].map(name);
  await rowsOf(`SET 'execution.runtime-mode' = 'streaming';
    CREATE TABLE events (${a} INT, ${time} AS TO_TIMESTAMP_LTZ(${a}, 0), WATERMARK FOR ${time} AS ${time})
    WITH ('connector' = 'datagen', 'fields.__proto__.kind' = 'sequence',
          'fields.__proto__.start' = '1', 'fields.__proto__.end' = '2')`);
  expect(
    await rowsOf(`SELECT SUM(${a}) AS ${b} FROM TUMBLE(TABLE events, DESCRIPTOR(${time}), INTERVAL '1' HOUR)
      GROUP BY window_start, window_end`),
  ).toEqual([["3"]]);
  expect(await rowsOf(`SELECT SUM(${a}) OVER ${b} FROM events WINDOW ${b} AS (ORDER BY ${time})`)).toEqual([
    ["1"],
    ["3"],
  ]);
  expect(
    await rowsOf(`SELECT * FROM events MATCH_RECOGNIZE (ORDER BY ${time} MEASURES ${a}.${a} AS ${b}, ${b}.${a} AS ${a}
      AFTER MATCH SKIP PAST LAST ROW PATTERN (${a} ${b}) DEFINE ${b} AS ${b}.${a} > ${a}.${a})`),
  ).toEqual([["1", "2"]]);
});
