// Relations by a language model: one request for each chunk whose text it has not been asked about.
import { z } from "zod";
import { PermanentError, QuadmillError } from "../../errors.js";
import { answersByText } from "../../pipeline/define/by-text.js";
import type { StepContext } from "../../pipeline/define/step.js";
import { chunksInput } from "../chunk/value.js";
import { foldName } from "../entities/entity.js";
import { entitiesInput } from "../entities/value.js";
import { caller } from "../openai/caller.js";
import { baseUrlParam, checkKey, SERVER_SETTINGS, serverParams } from "../openai/params.js";
import { parseJson } from "../openai/request.js";
import type { Fact } from "./facts.js";
import { factsOf } from "./llm-claims.js";
import { type Ontology, readOntology } from "./llm-ontology.js";
import { answerSchema, type Claim, claims, systemPrompt } from "./llm-prompt.js";

export const llmParams = z.strictObject({
  method: z.literal("llm"),
  base_url: baseUrlParam,
  model: z.string({ error: "expected the name of one of the server's models" }).min(1),
  ontology: z.union([z.string().min(1), z.array(z.string().min(1)).min(1)], {
    error: "expected the path of a Turtle file of classes and properties, or a list of paths",
  }),
  instructions: z.string().optional(),
  max_tokens: z.number().int().positive().default(4096),
  /** Further fields of the request. A null removes one of ours. */
  extra_body: z.record(z.string(), z.json()).optional(),
  ...serverParams,
});

export type LlmParams = z.infer<typeof llmParams>;

export const LLM_SETTINGS = [...SERVER_SETTINGS, "max_tokens"];

const completion = z.object({
  choices: z.array(
    z.object({
      finish_reason: z.string().nullish(),
      message: z.object({ content: z.string().nullish(), refusal: z.string().nullish() }),
    }),
  ),
});

const ontologies = new WeakMap<LlmParams, Ontology>();

async function ontologyOf(params: LlmParams): Promise<Ontology> {
  const ontology = ontologies.get(params) ?? (await readOntology([params.ontology].flat()));
  ontologies.set(params, ontology);
  return ontology;
}

export async function checkLlm(params: LlmParams): Promise<void> {
  checkKey(params);
  await ontologyOf(params);
}

export async function factsByLlm(
  { inputs, ask, signal }: Pick<StepContext, "inputs" | "ask" | "signal">,
  params: LlmParams,
): Promise<Fact[]> {
  const found = entitiesInput(inputs);
  const chunks = (found ?? chunksInput(inputs))?.chunks ?? [];
  if (chunks.length === 0) return [];
  const ontology = await ontologyOf(params);
  const call = await caller(params, ask, signal);
  const answers = await answersByText(
    ask,
    chunks.map(({ text }) => text),
    {
      topic: "claims",
      batchSize: 1,
      concurrency: params.concurrency,
      async compute(texts) {
        const reply = await call({
          path: "/chat/completions",
          body: bodyOf(params, ontology, texts[0]!),
          texts,
        });
        return [Buffer.from(JSON.stringify(claimsIn(reply)))];
      },
    },
  );

  const entities = new Map(found?.entities.map((entity) => [entity.iri, entity]));
  return chunks.flatMap((chunk, index) => {
    const known = found?.chunks[index]!.mentions.map(
      ({ entity, start, end }) => [foldName(chunk.text.slice(start, end)), entities.get(entity)!] as const,
    );
    return factsOf(JSON.parse(answers[index]!.toString()) as Claim[], chunk, ontology, new Map(known));
  });
}

function bodyOf(
  { model, instructions, max_tokens, extra_body }: LlmParams,
  ontology: Ontology,
  text: string,
): object {
  const body = {
    model,
    messages: [
      { role: "system", content: systemPrompt(ontology, instructions) },
      { role: "user", content: text },
    ],
    response_format: {
      type: "json_schema",
      json_schema: { name: "facts", strict: true, schema: answerSchema(ontology) },
    },
    temperature: 0,
    max_tokens,
    ...extra_body,
  };
  return Object.fromEntries(Object.entries(body).filter(([, value]) => value !== null));
}

/** An answer that cannot be read is a failure, never "no facts": that would be kept, and hide the chunk's facts. */
function claimsIn(reply: unknown): Claim[] {
  const choice = completion.safeParse(reply).data?.choices[0];
  if (choice?.finish_reason === "length")
    throw new PermanentError(
      "reply_cut_short",
      'the model ran out of tokens. Raise "max_tokens" or the server\'s context, or make the chunks smaller.',
    );
  if (choice?.message.refusal || choice?.finish_reason === "content_filter")
    throw new PermanentError("model_refused", "the model declined to answer for a chunk of this file.");
  const content = choice?.message.content?.trim().replace(/^```(?:json)?|```$/g, "");
  const answer = claims.safeParse(parseJson(content ?? "")).data;
  if (answer) return answer.facts;
  throw new QuadmillError(
    "invalid_reply",
    "the reply is not the JSON that was asked for. The server and the model must support response_format with a json_schema.",
  );
}
