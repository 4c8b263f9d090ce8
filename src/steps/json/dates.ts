// JSON has no dates, so a context casts text to one. Text that is no date would be stored too, and match no
// comparison.
import type { Quad_Object } from "@rdfjs/types";
import { DataFactory } from "n3";
import { PermanentError } from "../../errors.js";
import { xsd } from "../../rdf/vocabulary.js";
import { calendarSpeller } from "../../rdf/xsd-times.js";

const SPELLERS = new Map([
  [xsd("dateTime"), calendarSpeller("Y-M-DTt")],
  [xsd("date"), calendarSpeller("Y-M-D")],
]);

/** Respells "2024-01-31 10:00:00+0100". As in a table, a text with no digit is not taken for a date at all. */
export function withDate(object: Quad_Object, predicate: string): Quad_Object {
  if (object.termType !== "Literal") return object;
  const spell = SPELLERS.get(object.datatype.value);
  if (!spell || !/\p{Nd}/u.test(object.value)) return object;
  const text = spell(
    object.value
      .trim()
      .replace(" ", "T")
      .replace(/(T.*[+-]\d\d)(\d\d)$/, "$1:$2"),
  );
  if (text !== undefined) return DataFactory.literal(text, object.datatype);
  throw new PermanentError(
    "invalid_value",
    `a value of <${predicate}> is not spelled as a <${object.datatype.value}>, and is not guessed. Fix the file, or take the @type out of the context.`,
  );
}
