// The choice of a method, for every step that looks for names.
import { isFolder, modelFiles, modelParam } from "../../models/name.js";
import type { Name } from "../span.js";

const DEFAULT_MODEL = "Xenova/bert-base-NER";

export interface NameParams {
  method: "learned" | "rules" | "model" | "none";
  model?: string;
}

export const nameModelParam = modelParam.optional();

/** The parts of a definition that follow from these params. */
export const nameTraits = {
  files: ({ model }: NameParams): string[] => modelFiles(model),
  network: ({ method, model = DEFAULT_MODEL }: NameParams): boolean => method === "model" && !isFolder(model),
  check: async ({ method, model }: NameParams): Promise<void> => {
    if (method === "model") await (await import("./by-model.js")).checkNameModel(model ?? DEFAULT_MODEL);
    else if (model !== undefined) throw new Error('"model" is used only with "method: model"');
  },
};

/** The names in each of one file's texts. */
export async function findNames(
  texts: readonly string[],
  { method, model = DEFAULT_MODEL }: NameParams,
  signal: AbortSignal,
): Promise<Name[][]> {
  if (method === "none") return texts.map(() => []);
  if (method === "learned") return (await import("./learned/tagger.js")).namesByTagger(texts);
  if (method === "rules") return (await import("./by-rules.js")).namesByRules(texts);
  return (await import("./by-model.js")).namesByModel(texts, model, signal);
}
