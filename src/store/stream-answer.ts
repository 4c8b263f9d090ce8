import type { AnswerStream, QueryRequest, Store } from "./store.js";

/** The answer in pieces if the store can stream it, and otherwise as one piece. */
export async function streamAnswer(store: Store, request: QueryRequest): Promise<AnswerStream> {
  if (store.stream) return store.stream(request);
  const { body, ...rest } = await store.query(request);
  return { ...rest, first: body };
}

/** All of its text. Leaving the loop ends the query. */
export async function* piecesOf({ first, rest }: Omit<AnswerStream, "form">): AsyncGenerator<string> {
  try {
    yield first;
    if (rest) yield* rest;
  } finally {
    await rest?.return(undefined);
  }
}
