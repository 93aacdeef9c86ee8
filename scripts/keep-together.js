import { dirname, relative, resolve } from "node:path";

/**
 * An esbuild plugin that keeps some modules, and all that they import, in one chunk. esbuild makes a chunk for each set
 * of lazy imports that share a module, and Node takes longer to load a hundred small files than to run a query. So every
 * lazy import is made to load these modules too, except that the library never loads the command line.
 */
export function keepTogether(...modules) {
  return {
    name: "keep-together",
    setup(build) {
      build.onResolve({ filter: /^\./ }, ({ kind, path, resolveDir }) =>
        kind === "dynamic-import" ? { path: relative(".", resolve(resolveDir, path)), namespace: "lazy" } : undefined,
      );
      build.onLoad({ filter: /./, namespace: "lazy" }, ({ path }) => ({
        contents: [
          ...modules
            .filter((module) => !isCommandLine(module) || isCommandLine(path))
            .map((module) => `import ${JSON.stringify(resolve(module))};`),
          `export * from ${JSON.stringify(resolve(path))};`,
        ].join("\n"),
        resolveDir: dirname(resolve(path)),
      }));
    },
  };
}

function isCommandLine(path) {
  return /^src[\\/]cli[\\/]/.test(path);
}
