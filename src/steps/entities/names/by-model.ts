// Finds names with a token classifier. The package's own pipeline gives no offsets, splits words, and silently
// drops what follows token 512, so this tokenizes word by word and reads long text in windows.
import { checkModel, loadModel, type Model } from "../../models/load.js";
import { type Name, type Span, spanOf } from "../span.js";
import { type Candidate, candidatesOf, namesOf, parseLabel } from "./labels.js";

/** Models learn names from sentences, and attention costs the square of this. */
const WINDOW_TOKENS = 192;
/** Each word is labelled by a window that has at least this much on both sides of it, where the text does. */
const CONTEXT_TOKENS = 24;
/** A longer word is a hash or the like, and only its first token is labelled anyway. */
const WORD_TOKENS = 12;

/** Initials and "Jr." keep their full stops, as in the texts that such models learn from. Markdown is passed over. */
const WORD =
  /(?:\p{Lu}\.)+(?!\p{Ll})|[JS]r\.|\p{Script=Han}|(?:(?!\p{Script=Han})[\p{L}\p{M}\p{N}\u00AD])+|[^\s*_#`\\]/gu;

interface Word extends Span {
  ids: number[];
}

const labelsOf = ({ network }: Model) => Object.values(network.config.id2label ?? {}).map(parseLabel);

export const checkNameModel = (name: string): Promise<void> =>
  checkModel(name, "token-classification", (model) => {
    if (labelsOf(model).some(({ kind }) => kind)) return;
    throw new Error(`the model ${name} does not find names: its config.json has no label PER, ORG or LOC`);
  });

function tokenize(text: string, { tokenizer }: Model): Word[] {
  const known = new Map<string, number[]>();
  return Array.from(text.matchAll(WORD), (match) => {
    // Some vocabularies tell a word after a space from one that is not.
    const word = (/\s/.test(text[match.index - 1] ?? " ") ? " " : "") + match[0].slice(0, 64);
    const ids =
      known.get(word) ?? tokenizer.encode(word, { add_special_tokens: false }).slice(0, WORD_TOKENS);
    known.set(word, ids);
    return { ...spanOf(match), ids };
  }).filter(({ ids }) => ids.length > 0);
}

/** For each token, each label's probability. */
async function classify(ids: number[], model: Model): Promise<number[][]> {
  const [open = [], close = []] = model.tokenizer.encode("").map((id) => [id]);
  const all = BigInt64Array.from([...open, ...ids, ...close], BigInt);
  const tensor = (data: BigInt64Array) => new model.library.Tensor("int64", data, [1, all.length]);
  const { logits } = await model.network({
    input_ids: tensor(all),
    attention_mask: tensor(all.map(() => 1n)),
  });
  if (!logits) throw new Error("the model gives no logits, so it is not a token classifier");

  const count = logits.dims.at(-1) ?? 0;
  return ids.map((_, index) => {
    const at = (open.length + index) * count;
    const odds = Array.from(logits.data.subarray(at, at + count), Math.exp);
    const total = odds.reduce((sum, one) => sum + one, 0);
    return odds.map((one) => one / total);
  });
}

async function classifyAll(ids: number[], model: Model, signal: AbortSignal): Promise<number[][]> {
  const size = Math.min(WINDOW_TOKENS, (model.network.config.max_position_embeddings ?? Infinity) - 4);
  const margin = Math.min(CONTEXT_TOKENS, size >> 2);
  const labels: number[][] = [];
  while (labels.length < ids.length) {
    signal.throwIfAborted();
    const from = Math.max(0, labels.length - margin);
    const window = await classify(ids.slice(from, from + size), model);
    labels.push(...window.slice(labels.length - from, from + size >= ids.length ? undefined : -margin));
  }
  return labels;
}

async function read(text: string, model: Model, signal: AbortSignal): Promise<Candidate[]> {
  const words = tokenize(text, model);
  const labels = await classifyAll(
    words.flatMap(({ ids }) => ids),
    model,
    signal,
  );

  let token = 0;
  const scored = words.map(({ start, end, ids }) => {
    const probabilities = labels[token] ?? [];
    token += ids.length;
    return { start, end, probabilities };
  });
  return candidatesOf(scored, labelsOf(model), text);
}

/** The names in each of one file's texts. */
export async function namesByModel(
  texts: readonly string[],
  name: string,
  signal: AbortSignal,
): Promise<Name[][]> {
  const model = await loadModel(name, "token-classification");
  const candidates = [];
  for (const text of texts) candidates.push(await read(text, model, signal));
  return namesOf(candidates);
}
