import { PermanentError } from "../../errors.js";
import type { StepContext } from "../../pipeline/define/step.js";
import { textOf, unpacked } from "../rdf/content.js";
import { baseOf } from "../structured/base-iri.js";
import { type Batches, limitOf } from "../structured/limits.js";
import { type MappedRecord, mapRecords, readMapping, type Values } from "../structured/mapping/construct.js";
import { inputsOf, isRequired } from "../structured/mapping/variables.js";
import { Omissions } from "../structured/omissions.js";
import { BadRecord, Fields } from "./fields.js";
import type { XmlParams } from "./params.js";
import { recordsOf, type XmlRecord } from "./records.js";

export async function* readXmlRecords(context: StepContext<XmlParams>): Batches {
  const { file, params } = context;
  limitOf(params, "max_size")(file.size);
  const omissions = new Omissions(context);
  const mapping = await readMapping(params.mapping, baseOf(file, params));
  const fields = new Fields(inputsOf(mapping), params.nulls);
  let count = 0;

  function* mapped(records: XmlRecord[]): Iterable<MappedRecord> {
    for (const record of records) {
      const [number, place] = [++count, `line ${record.line}`];
      try {
        const paths = [...fields.pathsIn(record)];
        const valuesOf = (inputs: string[]): Values[] =>
          fields
            .combinations(
              record,
              paths.filter(([name]) => inputs.includes(name)),
            )
            .map((values) => (name) => (Object.hasOwn(values, name) ? values[name] : undefined));
        const values = new Map(mapping.queries.map((query) => [query, valuesOf(query.inputs)]));
        yield { place: () => place, number, valuesFor: (query) => values.get(query)! };
      } catch (error) {
        if (!(error instanceof BadRecord)) throw error;
        omissions.badRow(place, error.problem);
      }
    }
  }

  const text = textOf(unpacked(file, limitOf(params, "max_unpacked_size")));
  for await (const records of recordsOf(text, params.record, limitOf(params, "max_depth")))
    yield* mapRecords(mapped(records), mapping, file, omissions);

  if (count === 0)
    return omissions.unread({ code: "no_records", message: `the file has no element "${params.record}".` });
  const missing = inputsOf(mapping).filter((name) => isRequired(name, mapping) && !fields.seen.has(name));
  if (missing.length === 0) return;
  const message = `no "${params.record}" has an element or an attribute for the mapping's ?${missing.join(", ?")}.`;
  // Unlike an empty column, an element with no value is usually left out of the file.
  if (fields.seen.size > 0) return omissions.warn({ code: "missing_field", message });
  throw new PermanentError(
    "missing_field",
    `${message} Check record, or leave the file out with the step's include.`,
  );
}
