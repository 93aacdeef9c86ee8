import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "./support/processes.js";

const manual = readdirSync(join(ROOT, "docs"))
  .filter((name) => name.endsWith(".md"))
  .map((name) => `docs/${name}`);

function proseOf(page: string): string {
  return readFileSync(join(ROOT, page), "utf8").replace(/^ *```[^]*?^ *```/gm, "");
}

function linksIn(page: string): string[] {
  const prose = proseOf(page).replace(/`[^`\n]*`/g, "");
  return Array.from(prose.matchAll(/\]\(([^)\s]+)\)/g), ([, link]) => link).filter((link) => !/^\w+:/.test(link));
}

/** As GitHub makes them from headings. */
function anchorsIn(page: string): string[] {
  return Array.from(proseOf(page).matchAll(/^#+ (.*)/gm), ([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );
}

function resolves(page: string, link: string): boolean {
  const [path, anchor = ""] = link.split("#");
  const target = path === "" ? page : join(dirname(page), path);
  return existsSync(join(ROOT, target)) && (anchor === "" || anchorsIn(target).includes(anchor));
}

test("every relative link leads to a file, and to a heading in it", () => {
  const pages = ["README.md", "examples/README.md", "test/README.md", ...manual];
  const broken = pages.flatMap((page) =>
    linksIn(page).flatMap((link) => (resolves(page, link) ? [] : [`${page}: ${link}`])),
  );
  expect(broken).toEqual([]);
});

test("the README links to every page of the manual", () => {
  expect(linksIn("README.md")).toEqual(expect.arrayContaining(manual));
});
