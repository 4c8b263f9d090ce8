import { createHmac } from "node:crypto";
import { z } from "zod";
import { defineStep } from "../../pipeline/define/step.js";
import { nameTraits } from "../entities/names/find.js";
import { peopleFields, textInput, type TextValue } from "../text/value.js";
import { type Finding, KINDS } from "./kinds.js";
import { findParams } from "./params.js";
import { redaction, surrogate } from "./placeholders.js";

const MIN_KEY_CHARS = 16;

const deidentifyParams = findParams(KINDS)
  .extend({ mode: z.enum(["redact", "surrogate"]).default("redact"), key: z.string().optional() })
  // A secret is no part of a step's identity, but with another key all surrogates differ and must be made again.
  .overwrite((params) =>
    params.key
      ? { ...params, key_id: createHmac("sha256", params.key).update("key id").digest("hex") }
      : params,
  );

type Params = z.infer<typeof deidentifyParams>;

/** A copy in which each piece of the document's own words has been changed. A field not named here is dropped. */
function mapTexts(
  { parts, metadata, needsOcr, unread }: TextValue,
  change: (text: string) => string,
): TextValue {
  const maybe = (text?: string) => (text === undefined ? undefined : change(text));
  const {
    title,
    creators,
    description,
    subjects,
    sender,
    recipients,
    created,
    modified,
    language,
    pageCount,
  } = metadata;
  return {
    parts: parts.map(({ text, attachment, page, slide, plain }) => ({
      ...{ page, slide, plain },
      text: change(text),
      attachment: maybe(attachment),
    })),
    metadata: {
      ...{ created, modified, language, pageCount },
      title: maybe(title),
      creators: creators?.map(change),
      description: maybe(description),
      subjects: subjects?.map(change),
      sender: maybe(sender),
      recipients: recipients?.map(change),
    },
    needsOcr,
    unread: unread?.map(({ attachment, code }) => ({ attachment: change(attachment), code })),
  };
}

function replaced(text: string, findings: Finding[], { key }: Params): string {
  let [result, done] = ["", 0];
  for (const { start, end, kind } of findings) {
    result +=
      text.slice(done, start) + (key ? surrogate(kind, text.slice(start, end), key) : redaction(kind));
    done = end;
  }
  return result + text.slice(done);
}

export default defineStep<Params, TextValue>({
  type: "deidentify",
  version: "2",
  params: deidentifyParams,
  takes: ["text"],
  gives: "text",
  secrets: ["key"],
  sensitive_inputs: true,
  ...nameTraits,

  async check(params) {
    const { mode, key } = params;
    if (mode === "redact" && key !== undefined) throw new Error('"key" is used only with "mode: surrogate"');
    if (mode === "surrogate" && (key ?? "").length < MIN_KEY_CHARS) {
      throw new Error(
        `"mode: surrogate" needs a secret of ${MIN_KEY_CHARS} characters or more. Set key: "\${SURROGATE_KEY}", and ` +
          "make one to keep with: export SURROGATE_KEY=$(openssl rand -hex 32)",
      );
    }
    await nameTraits.check(params);
  },

  async run({ inputs, params, signal }) {
    const input = textInput(inputs);
    if (!input) return;
    const distinct = new Set<string>();
    mapTexts(input, (text) => (distinct.add(text), text));
    const texts = [...distinct];

    const { findPersonalData } = await import("./find.js");
    const findings = await findPersonalData(texts, peopleFields(input.metadata), params, signal);
    const cleaned = new Map(
      texts.map((text, index) => [text, replaced(text, findings[index] ?? [], params)]),
    );
    const value = mapTexts(input, (text) => cleaned.get(text) ?? "");
    if (params.kinds.includes("date"))
      Object.assign(value.metadata, { created: undefined, modified: undefined });
    return { value };
  },
});
