import { expect, it } from "vitest";
import { bench, fileWith } from "../harness.js";

it.each([
  ["key", "name", "in/a.txt"],
  ["name", "name", "a.txt"],
  ["metadata", "metadata", { owner: "Ann" }],
])("a step may read file.%s only if it declares that it reads the %s", async (member, trait, expected) => {
  const reader = (type, reads) =>
    `export default { type: "${type}", reads: ${JSON.stringify(reads)}, run: ({ file }) => ({ value: file.${member} }) };`;
  const { run, value } = bench({ "silent.mjs": reader("silent", []), "open.mjs": reader("open", [trait]) });
  const steps = ["open", "silent"].map((id) => ({ id, type: `./${id}.mjs` }));
  const [open, silent] = await run({ steps }, fileWith("hello", { metadata: { owner: "Ann" } }));
  expect(value(open)).toEqual(expected);
  expect(silent.failure).toEqual({
    code: "undeclared_read",
    class: "validation",
    permanent: true,
    message: `the step read file.${member}, so its definition needs reads: ["${trait}"].`,
  });
});
