// Runs the steps in this process, which is quick enough for tables of cases.
import { parseParams } from "../../../src/pipeline/define/params.js";
import entitiesStep from "../../../src/steps/entities/step.js";

const file = { sha256: "ab".repeat(32), iri: `urn:sha256:${"ab".repeat(32)}` };
const { signal } = new AbortController();

/** Throws what `validate` would report. */
export async function checked(definition, given, baseDir = process.cwd()) {
  const { params, problems } = await parseParams(definition, given, baseDir);
  if (problems.length > 0)
    throw new Error(problems.map(({ path, message }) => `${path.join(".")}: ${message}`).join("\n"));
  await definition.check?.(params);
  return params;
}

export async function run(definition, input, given = {}, baseDir?: string) {
  const params = await checked(definition, given, baseDir);
  const { value, quads = [] } = await definition.run({ id: "step", file, inputs: { input }, params, signal });
  return { value, quads: [...quads] };
}

export const entitiesOf = (texts: string | string[], params = {}, baseDir?: string) =>
  run(
    entitiesStep,
    { chunks: [texts].flat().map((text, index) => ({ iri: `${file.iri}#chunk/${index}`, index, text })) },
    params,
    baseDir,
  );

/** "Class: words" for each mention. */
export async function mentioned(texts: string | string[], params = {}, baseDir?: string) {
  const { value } = await entitiesOf(texts, params, baseDir);
  const classOf = (iri) => value.entities.find((entity) => entity.iri === iri).class?.replace(/.*[/#:]/, "");
  return value.chunks.flatMap(({ text, mentions }) =>
    mentions.map(({ entity, start, end }) => `${classOf(entity)}: ${text.slice(start, end)}`),
  );
}

export const irisOf = async (...args: Parameters<typeof entitiesOf>) =>
  (await entitiesOf(...args)).value.entities.map(({ iri }) => iri);
