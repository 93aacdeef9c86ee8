// Writes the package's types as one file that holds only what src/index.ts exports, once for each module system.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import ts from "typescript";

const outDir = process.argv[2] ?? "dist";
const parse = (path, text) => ts.createSourceFile(path, text, ts.ScriptTarget.Latest, true);

// The one package that the API's types may name. Each module system finds its own build of it.
const parts = ['import type { Table } from "apache-arrow";'];
for (const { moduleSpecifier, exportClause } of parse("index.ts", readFileSync("src/index.ts", "utf8")).statements) {
  const fileName = join("src", moduleSpecifier.text.replace(/\.js$/, ".ts"));
  const { outputText } = ts.transpileDeclaration(readFileSync(fileName, "utf8"), { fileName });
  const { statements } = parse(fileName, outputText);
  for (const { name } of exportClause.elements) {
    parts.push(
      statements
        .find((statement) => statement.name?.text === name.text)
        .getFullText()
        .trim(),
    );
  }
}

mkdirSync(outDir, { recursive: true });
for (const name of ["index.d.ts", "index.d.cts"]) writeFileSync(join(outDir, name), `${parts.join("\n\n")}\n`);
