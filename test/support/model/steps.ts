import { PermanentError, pipeline, step } from "../../../src/index.js";
import { fact } from "../project.js";
import { labelQuads } from "../versions.js";
import type { Pipeline } from "./rules.js";

export const TTL_DAYS = 365;

/** The real pipeline that the model's `outcomeOf` describes. Its steps look at the world as they run. */
export function stepsOf(
  { prefix, lenient, guard, rated, downIn }: Pipeline,
  world: { outage: number; rate: number },
) {
  const read = async ({ file }) => {
    const text = (await file.bytes()).toString();
    if (text === "corrupt" && !lenient) throw new PermanentError("corrupt", "it is corrupt");
    return { value: text };
  };
  const label = ({ file, inputs: { read: text } }) => {
    if (text === `flaky${world.outage}` || downIn === world.outage) throw new Error("not now");
    return { value: text, quads: labelQuads(file.iri, text, prefix) };
  };
  const rate = {
    type: "rate",
    version: "1",
    ttl: `${TTL_DAYS}d`,
    run: ({ file }) => ({ quads: [fact(file.iri, "urn:rate", String(world.rate))] }),
  };
  const retry = { max_retries: 0 };
  let built = pipeline("p").add(
    step("read", read, { version: String(lenient), retry }),
    step("label", label, { version: `${prefix}${downIn}`, retry }),
  );
  if (guard)
    built = built.guard(({ value }) => (value === "secret" ? ["it tells a secret"] : []), { version: "1" });
  return rated ? built.add(step("rate", rate, { after: [] })) : built;
}
