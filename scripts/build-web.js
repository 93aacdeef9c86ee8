// Bundles the dashboard into dist/web, with the licences of the libraries that end up in it.
import { readFileSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const OUT = "dist/web";

export async function buildWeb() {
  const { metafile } = await build({
    entryPoints: { app: "web/main.tsx", style: "web/styles/index.css", index: "web/index.html", icon: "web/icon.svg" },
    outdir: OUT,
    loader: { ".html": "copy", ".svg": "copy" },
    bundle: true,
    minify: true,
    format: "esm",
    target: ["chrome120", "firefox121", "safari17.2"],
    legalComments: "none",
    metafile: true,
    logLevel: "warning",
  });
  const inputs = Object.keys(metafile.inputs);
  const folders = new Set(inputs.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
  // Dagre comes with Graphlib already inside it.
  folders.add("node_modules/@dagrejs/graphlib");
  writeFileSync(`${OUT}/licences.txt`, [...folders].sort().map(noticeOf).join("\n\n"));
}

function noticeOf(folder) {
  const { name, version } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
  return `${name} ${version}\n\n${readFileSync(`${folder}/LICENSE`, "utf8").trim()}\n`;
}
