// Finds names with a token classifier. The package's own pipeline gives no offsets, splits words, and silently
// drops what follows token 512, so this tokenizes word by word and reads long text in windows.
import { checkModel, loadModel, type Model } from "../../models/load.js";
import { type Name, type NameKind, type Span, spanOf } from "../span.js";

/** Models learn names from sentences, and attention costs the square of this. */
const WINDOW_TOKENS = 192;
/** Each word is labelled by a window that has at least this much on both sides of it, where the text does. */
const CONTEXT_TOKENS = 24;
/** A longer word is a hash or the like, and only its first token is labelled anyway. */
const WORD_TOKENS = 12;

const KINDS: [RegExp, NameKind][] = [
  [/^PER(S|SON)?$/i, "Person"],
  [/^ORG(ANI[SZ]ATION)?$/i, "Organization"],
  [/^(LOC(ATION)?|GPE)$/i, "Place"],
];

interface Word extends Span {
  ids: number[];
}

interface Label {
  kind?: NameKind;
  begins: boolean;
  probability: number;
}

function labelsOf({ network }: Model): Omit<Label, "probability">[] {
  return Object.values(network.config.id2label ?? {}).map((label) => ({
    kind: KINDS.find(([pattern]) => pattern.test(label.replace(/^[BIESLU][-_]/, "")))?.[1],
    begins: /^[BSU][-_]/.test(label),
  }));
}

export const checkNameModel = (name: string): Promise<void> =>
  checkModel(name, "token-classification", (model) => {
    if (labelsOf(model).some(({ kind }) => kind)) return;
    throw new Error(`the model ${name} does not find names: its config.json has no label PER, ORG or LOC`);
  });

function tokenize(text: string, { tokenizer }: Model): Word[] {
  const known = new Map<string, number[]>();
  const pieces = text.matchAll(/\p{Script=Han}|(?:(?!\p{Script=Han})[\p{L}\p{M}\p{N}\u00AD])+|[^\s*_#`\\]/gu);
  return Array.from(pieces, (match) => {
    // Some vocabularies tell a word after a space from one that is not.
    const word = (/\s/.test(text[match.index - 1] ?? " ") ? " " : "") + match[0].slice(0, 64);
    const ids =
      known.get(word) ?? tokenizer.encode(word, { add_special_tokens: false }).slice(0, WORD_TOKENS);
    known.set(word, ids);
    return { ...spanOf(match), ids };
  }).filter(({ ids }) => ids.length > 0);
}

/** A label for each token. */
async function classify(ids: number[], model: Model): Promise<Label[]> {
  const [open = [], close = []] = model.tokenizer.encode("").map((id) => [id]);
  const all = BigInt64Array.from([...open, ...ids, ...close], BigInt);
  const tensor = (data: BigInt64Array) => new model.library.Tensor("int64", data, [1, all.length]);
  const { logits } = await model.network({
    input_ids: tensor(all),
    attention_mask: tensor(all.map(() => 1n)),
  });
  if (!logits) throw new Error("the model gives no logits, so it is not a token classifier");

  const labels = labelsOf(model);
  return ids.map((_, index) => {
    const at = (open.length + index) * labels.length;
    const scores = Array.from(logits.data.subarray(at, at + labels.length));
    const top = Math.max(...scores);
    const best = labels[scores.indexOf(top)] ?? { begins: false };
    const odds = scores.map((score) => Math.exp(score - top));
    const sum = (some: number[]) => some.reduce((total, one) => total + one, 0);
    return { ...best, probability: sum(odds.filter((_, id) => labels[id]?.kind === best.kind)) / sum(odds) };
  });
}

async function classifyAll(ids: number[], model: Model, signal: AbortSignal): Promise<Label[]> {
  const size = Math.min(WINDOW_TOKENS, (model.network.config.max_position_embeddings ?? Infinity) - 4);
  const margin = Math.min(CONTEXT_TOKENS, size >> 2);
  const labels: Label[] = [];
  while (labels.length < ids.length) {
    signal.throwIfAborted();
    const from = Math.max(0, labels.length - margin);
    const window = await classify(ids.slice(from, from + size), model);
    labels.push(...window.slice(labels.length - from, from + size >= ids.length ? undefined : -margin));
  }
  return labels;
}

export async function namesByModel(text: string, name: string, signal: AbortSignal): Promise<Name[]> {
  const model = await loadModel(name, "token-classification");
  const words = tokenize(text, model);
  const labels = await classifyAll(
    words.flatMap(({ ids }) => ids),
    model,
    signal,
  );

  const groups: { kind: NameKind; members: (Span & Label)[] }[] = [];
  let previous: (Span & Label) | undefined;
  let token = 0;
  for (const { start, end, ids } of words) {
    const word = { start, end, ...(labels[token] as Label) };
    token += ids.length;
    // Whatever the model says, no name spans two cells or two paragraphs.
    if (text[start] === "|") word.kind = undefined;
    const gap = text.slice(previous?.end, start);
    const continues = previous?.kind === word.kind && (!word.begins || gap === "") && !/\n\s*\n|#/.test(gap);
    if (word.kind && continues) groups.at(-1)?.members.push(word);
    else if (word.kind) groups.push({ kind: word.kind, members: [word] });
    previous = word;
  }

  return groups.flatMap(({ kind, members }) => {
    const lettered = members.filter(({ start, end }) => /[\p{L}\p{N}]/u.test(text.slice(start, end)));
    if (/['’]s$/.test(text.slice(lettered[0]?.start, lettered.at(-1)?.end)) && kind === "Person")
      lettered.pop();
    const [first, last] = [lettered[0], lettered.at(-1)];
    if (!first || !last) return [];
    // "U.S." keeps its last full stop.
    const dotted = /\.\p{Lu}\.$/u.test(text.slice(first.start, last.end + 1));
    const mean = lettered.reduce((sum, { probability }) => sum + probability, 0) / lettered.length;
    return [
      {
        start: first.start,
        end: last.end + Number(dotted),
        kind,
        confidence: Math.round(mean * 1000) / 1000,
      },
    ];
  });
}
