import js from "@eslint/js";
import tseslint from "typescript-eslint";

/** Top to bottom. A layer may import only from those after it. */
const layers = [
  "src/cli",
  "src/server",
  "tpch",
  "src/client",
  "src/runtime",
  "src/planner",
  "src/sql",
  "src/connectors",
  "src/expr",
  "src/functions",
  "src/data",
  "src/options",
  "src/common",
];

const importsPointDown = layers.slice(1).map((layer, index) => {
  const above = layers.slice(0, index + 1).map((folder) => folder.replace("src/", ""));
  const pattern = { regex: `^(\\.\\./)+(src/)?(${above.join("|")})/`, message: `${layer} may not import upwards.` };
  return { files: [`${layer}/**`], rules: { "no-restricted-imports": ["error", { patterns: [pattern] }] } };
});

export default tseslint.config(
  { ignores: ["dist"] },
  js.configs.recommended,
  tseslint.configs.recommended,
  { files: ["**/*.js"], languageOptions: { globals: { console: "readonly", process: "readonly", URL: "readonly" } } },
  {
    files: ["src/**/*.ts", "tpch/**/*.ts", "bench/**/*.ts", "web/**/*.{ts,tsx}"],
    extends: [tseslint.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: {
      eqeqeq: "error",
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
      "@typescript-eslint/switch-exhaustiveness-check": ["error", { considerDefaultExhaustiveForUnions: true }],
    },
  },
  importsPointDown,
  {
    files: ["web/**"],
    ignores: ["web/api/model.ts"],
    rules: {
      "no-restricted-imports": ["error", { patterns: [{ regex: "/src/", message: "The page runs in a browser." }] }],
    },
  },
);
