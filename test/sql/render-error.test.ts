import { expect, test } from "vitest";
import { renderError } from "../../src/sql/render-error.js";
import { errorOf } from "./support/bind.js";

const rendered = async (script: string, origin?: string) => renderError(await errorOf(script), script, origin);

test("shows the place, the line and a caret", async () => {
  expect(await rendered("CREATE TABLE t (price INT);\r\nSELECT\tprise FROM t", "a.sql")).toBe(
    [
      "Unknown column 'prise'. Did you mean 'price'?",
      "  at line 2, column 8 of a.sql",
      "  2 | SELECT prise FROM t",
      "    |        ^",
    ].join("\n"),
  );
});

test("escapes control characters, and keeps the caret in place", async () => {
  const [message, , source, caret] = (await rendered("SELECT '\u001b[2J', `\u202ex`")).split("\n");
  expect(message).toBe("Unknown column '\\u202ex'.");
  expect(source).toBe("  1 | SELECT '\\u001b[2J', `\\u202ex`");
  expect(caret.indexOf("^")).toBe(source.indexOf("`"));
});

test("counts a wide character as one column and two cells", async () => {
  const [, place, , caret] = (await rendered("SELECT '😀日', x")).split("\n");
  expect(place).toBe("  at line 1, column 14");
  expect(caret).toBe(`    | ${" ".repeat(15)}^`);
});

test("shows only the part of a long line around the fault", async () => {
  const [, , source, caret] = (await rendered(`SELECT ${"1, ".repeat(500)}oops${", 1".repeat(500)}`)).split("\n");
  expect(source).toMatch(/^ {2}1 \| \.\.\..{100}\.\.\.$/);
  expect(caret.indexOf("^")).toBe(source.indexOf("oops"));
});

test("gives only the message when there is no place", () => {
  expect(renderError(new Error("No place."), "SELECT 1")).toBe("No place.");
});
