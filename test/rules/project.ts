import { join } from "node:path";
import { PREFIXES } from "../../src/index.js";
import { project } from "../support/project.js";
import { scratch } from "../support/scratch.js";

const HEADER = Object.entries({ "": "urn:x:", ...PREFIXES })
  .map(([prefix, base]) => `PREFIX ${prefix}: <${base}>`)
  .join(" ");

/** Puts the prefixes before each text, with ":" for urn:x:. */
export const prefixed = (files: Record<string, string>) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [path, `${HEADER} ${text}`]));

/** A project whose sources read Turtle. The rules' paths are relative to its folder. */
export async function withRules(files, rules, { dir = scratch(), ...settings } = {}) {
  const at = (path) => path && join(dir, path);
  const made = await project(prefixed(files), {
    dir,
    pipelines: { p: { steps: [{ id: "rdf", type: "rdf" }] } },
    processes: 1,
    rules: rules.map((rule) => ({ ...rule, construct: at(rule.construct), shacl: at(rule.shacl) })),
    ...settings,
  });
  return {
    ...made,
    write: (more) => made.write(prefixed(more)),
    reconfigure: (others, more = {}) => withRules({}, others, { dir, ...settings, ...more }),
    /** A rule's triples, with each IRI cut down to its last name. */
    async output(name: string) {
      const suffix = ` <urn:quadmill:rule:${name}> .`;
      return (await made.graph())
        .filter((line) => line.endsWith(suffix))
        .map((line) => line.slice(0, -suffix.length).replace(/<[^>]*[:#/]([^>]*)>/g, "$1"))
        .sort();
    },
  };
}
