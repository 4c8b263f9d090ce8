import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";
import tseslint from "typescript-eslint";

// A folder of src/ imports only from the rows below its own.
const rows = [
  ["cli"],
  ["daemon"],
  ["server"],
  ["library"],
  ["maintenance"],
  ["reports", "search"],
  ["lookup"],
  ["run"],
  ["resolve"],
  ["archive", "workers", "rules"],
  ["workspace"],
  ["queue"],
  ["outputs"],
  ["steps", "store"],
  ["pipeline", "ledger", "storage"],
  ["rdf", "config", "sparql"],
];

// From a file this deep in its folder, as many "../" reach src/. Fewer reach a subfolder, which may have the same name.
const DEPTHS = [1, 2, 3, 4];

const layering = rows.flatMap((row, index) =>
  row.flatMap((folder) => {
    const barred = rows
      .slice(0, index + 1)
      .flat()
      .filter((other) => other !== folder);
    const targets = [...barred.map((name) => `${name}/`), "index\\.js$"].join("|");
    const message = `${folder}/ may import only from the rows below it (docs/architecture.md).`;
    return DEPTHS.map((depth) => ({
      files: [`src/${folder}/${"*/".repeat(depth - 1)}*.ts`],
      rules: {
        "no-restricted-imports": [
          "error",
          { patterns: [{ regex: `^(\\.\\./){${depth}}(${targets})`, message }] },
        ],
      },
    }));
  }),
);

export default defineConfig(
  { ignores: ["dist", ".tools", ".quadmill"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  { files: ["test/**/*.ts"], extends: [tseslint.configs.recommended] },
  {
    files: ["src/**/*.{ts,tsx}"],
    extends: [tseslint.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
  },
  layering,
  {
    files: ["src/console/**/*.{ts,tsx}"],
    rules: {
      "@typescript-eslint/no-restricted-imports": [
        "error",
        {
          patterns: [
            {
              regex: `^node:|^(\\.\\./)+(${rows
                .flat()
                .filter((folder) => folder !== "sparql")
                .join("|")})/`,
              allowTypeImports: true,
              message: "The console knows only the HTTP API, its types, and sparql/.",
            },
          ],
        },
      ],
    },
  },
);
