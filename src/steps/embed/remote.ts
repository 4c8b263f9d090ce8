import { z } from "zod";
import { QuadmillError } from "../../errors.js";
import type { Call } from "../openai/caller.js";
import { packVector } from "./vector.js";

const reply = z.object({
  data: z.array(z.object({ index: z.number().optional(), embedding: z.array(z.number()).min(1) })),
});

export async function embedRemotely(model: string, texts: string[], call: Call): Promise<Buffer[]> {
  const body = { model, input: texts, encoding_format: "float" };
  const data = reply.safeParse(await call({ path: "/embeddings", body, texts })).data?.data ?? [];
  const byIndex = new Map(data.map(({ index, embedding }, place) => [index ?? place, embedding]));
  return texts.map((_, index) => {
    const embedding = byIndex.get(index);
    if (embedding && data.length === texts.length && embedding.length === data[0]!.embedding.length)
      return packVector(embedding);
    throw new QuadmillError("invalid_reply", "the server's reply does not hold one embedding for each text.");
  });
}
