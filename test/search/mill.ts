import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { defaultPipeline } from "../../src/index.js";
import { project } from "../support/project.js";

/** The pipelines of a project: text and chunks, then these steps. */
export const withSteps = (steps = {}) => ({ p: defaultPipeline({ steps: { metadata: false, ...steps } }) });

/** A project on the real steps, with a way into its ledger. */
export async function textProject(files, steps = {}, settings = {}) {
  const made = await project(files, { pipelines: withSteps(steps), ...settings });
  const sql = (statement: string) => {
    const db = new Sqlite(join(made.dir, "data", "ledger.sqlite")).unsafeMode();
    try {
      const prepared = db.prepare(statement);
      return prepared.reader ? prepared.pluck().get() : prepared.run();
    } finally {
      db.close();
    }
  };
  return {
    ...made,
    sql,
    count: (table: string) => sql(`SELECT count(*) FROM ${table}`),
    names: async (text: string, options = {}) =>
      (await made.mill.search(text, options)).map(({ name }) => name),
  };
}

/** Markdown in which each text is a chunk of its own. */
export const sections = (...texts: string[]) => texts.map((text) => `# Note\n\n${text}`).join("\n\n");
