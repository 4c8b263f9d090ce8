// An entity or paths, in a form that fits a model's context.
import { compact } from "../../lookup/things.js";

/** Prefixed names say the same in fewer tokens. The ends of a fact need no classes: `neighbours` and `nodes` have them. */
function shorter(key: string, value: unknown): unknown {
  if (key === "property") return compact(value as string);
  if (key === "types" || key === "properties") return (value as string[] | undefined)?.map(compact);
  return key === "subject" || key === "object" ? { ...(value as object), types: undefined } : value;
}

/** Asks again with half the limit until the answer fits, so that it is always whole JSON. */
export async function fittedJson(
  limit: number,
  maxChars: number,
  ask: (limit: number) => Promise<object>,
): Promise<string[]> {
  for (let count = limit; ; count = Math.ceil(count / 2)) {
    const json = JSON.stringify(await ask(count), shorter);
    if (json.length > maxChars && count > 1) continue;
    return count === limit ? [json] : [json, `The limit was lowered to ${count}, so that the answer fits.`];
  }
}
