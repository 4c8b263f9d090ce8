// Rewrites one of rolldown's ES modules as the script that src/load-chunk.ts runs.
import { isBuiltin } from "node:module";
import { parseAst } from "rolldown/parseAst";

/** `import` would first scan each of these for its exports. */
export const isRequired = (name) => isBuiltin(name) || name === "better-sqlite3";

function* nodesIn(root) {
  for (const waiting = [root]; waiting.length > 0;) {
    const node = waiting.pop();
    if (node.type) yield node;
    for (const child of Object.values(node)) if (child && typeof child === "object") waiting.push(child);
  }
}

const quoted = (node) => JSON.stringify(node.name ?? node.value);

function bindingOf(specifier, from, source) {
  const isWhole =
    specifier.type === "ImportNamespaceSpecifier" ||
    (specifier.type === "ImportDefaultSpecifier" && isRequired(source));
  const value = isWhole ? from : `${from}[${specifier.imported ? quoted(specifier.imported) : '"default"'}]`;
  return `const ${specifier.local.name} = ${value};`;
}

export function chunkScript({ fileName, code }) {
  const program = parseAst(code);
  const [imports, bindings, exported, edits] = [[], [], new Map(), []];
  const variables = new Set();
  for (const node of program.body) {
    if (node.type === "VariableDeclaration" && node.kind !== "const")
      for (const { id } of node.declarations) variables.add(id.name);
    if (node.type === "ImportDeclaration") {
      const source = node.source.value;
      bindings.push(...node.specifiers.map((each) => bindingOf(each, `$import${imports.length}`, source)));
      imports.push(isRequired(source) ? `require:${source}` : source);
    } else if (node.type === "ExportNamedDeclaration" && !node.declaration && !node.source) {
      for (const { exported: name, local } of node.specifiers) exported.set(quoted(name), local.name);
    } else continue;
    edits.push([node.start, node.end, ""]);
  }

  const shared = new Set([...exported.values()].filter((name) => variables.has(name)));
  for (const node of nodesIn(program)) {
    if (node.type === "ImportExpression") edits.push([node.start, node.start + "import".length, "$import"]);
    if (node.type === "MetaProperty" && node.meta.name === "import")
      edits.push([node.start, node.end, "$meta"]);
    if (node.object?.meta?.name === "import" && node.property.name !== "url")
      throw new Error(
        `${fileName} uses import.meta.${node.property.name}. A chunk has only import.meta.url.`,
      );
    const target = { AssignmentExpression: node.left, UpdateExpression: node.argument }[node.type];
    if (shared.has(target?.name))
      throw new Error(
        `${fileName} exports "${target.name}" and assigns to it, which other chunks would not see. Export a function or an object.`,
      );
  }
  if (program.hashbang) edits.push([program.hashbang.start, program.hashbang.end, ""]);

  let [body, at] = ["", 0];
  for (const [start, end, text] of edits.sort((a, b) => a[0] - b[0]))
    [body, at] = [body + code.slice(at, start) + text, end];
  const parameters = ["$meta", "$import", ...imports.map((_, index) => `$import${index}`)];
  return `"use strict"; ({ imports: ${JSON.stringify(imports)}, run: (function (${parameters.join(", ")}) {
${bindings.join("\n")}
${(body + code.slice(at)).trim()}
return { ${Array.from(exported, ([name, local]) => `${name}: ${local}`).join(", ")} };
}) })
`;
}
