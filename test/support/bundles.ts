import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** Lets code that is bundled into this folder find the kernels, as it does inside the package. */
export function linkToBuild(folder: string) {
  symlinkSync(join(import.meta.dirname, "..", "..", "dist"), join(folder, "dist"), "junction");
  writeFileSync(join(folder, "package.json"), JSON.stringify({ imports: { "#entry/*": "./dist/*.js" } }));
}
