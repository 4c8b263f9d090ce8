// Loads an ONNX model, by its name on the hub or from a folder.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { messageOf, QuadmillError } from "../../errors.js";
import { isFolder } from "./name.js";
import {
  importTransformers,
  modelCache,
  type Network,
  type Tokenizer,
  type Transformers,
} from "./transformers.js";

export interface Model {
  library: Transformers;
  tokenizer: Tokenizer;
  network: Network;
}

const CLASSES = {
  "feature-extraction": "AutoModel",
  "token-classification": "AutoModelForTokenClassification",
} as const;

export type Task = keyof typeof CLASSES;

/** Best first: 8-bit weights are a quarter of the size, and faster. An exporter writes them at the top. */
const WEIGHTS = [
  { subfolder: "onnx", dtype: "q8", file: "model_quantized.onnx" },
  { subfolder: "onnx", dtype: "fp32", file: "model.onnx" },
  { subfolder: "", dtype: "q8", file: "model_quantized.onnx" },
  { subfolder: "", dtype: "fp32", file: "model.onnx" },
];

async function loadNetwork(library: Transformers, model: string, task: Task): Promise<Network> {
  const folder = isFolder(model) ? model : join(modelCache(), model);
  const atHand = WEIGHTS.find(({ subfolder, file }) => existsSync(join(folder, subfolder, file)));
  let failure: unknown = new Error("it has no model.onnx");
  for (const { subfolder, dtype } of atHand ? [atHand] : isFolder(model) ? [] : WEIGHTS.slice(0, 2)) {
    try {
      // One thread, since the pool already runs a process on each core.
      const session_options = { intraOpNumThreads: 1, interOpNumThreads: 1 };
      return await library[CLASSES[task]].from_pretrained(model, { subfolder, dtype, session_options });
    } catch (error) {
      failure = error;
      // Only weights that are not there are a reason to take others: a lost connection must not change results.
      if (!/could not locate file/i.test(messageOf(error))) break;
    }
  }
  throw failure;
}

async function load(model: string, task: Task): Promise<Model> {
  const library = await importTransformers();
  try {
    if (isFolder(model)) {
      const missing = ["config.json", "tokenizer.json", "tokenizer_config.json"].filter(
        (file) => !existsSync(join(model, file)),
      );
      if (missing.length > 0) throw new Error(`it has no ${missing.join(", no ")}`);
    }
    const network = await loadNetwork(library, model, task);
    return { library, network, tokenizer: await library.AutoTokenizer.from_pretrained(model) };
  } catch (cause) {
    const name = isFolder(model) ? "OWNER/NAME" : model;
    const folder = isFolder(model) ? model : "./model";
    const mend = isFolder(model)
      ? "Fill the folder with"
      : `Check the name and the connection, or set "model: ${folder}" and fill that folder with`;
    throw new QuadmillError(
      "missing_model",
      `cannot load the model ${model}: ${messageOf(cause).replace(/\.$/, "")}. ${mend} ` +
        `"hf download ${name} --local-dir ${folder}" or, for a model that has no ONNX weights, ` +
        `"optimum-cli export onnx --task ${task} --model ${name} ${folder}".`,
      { cause },
    );
  }
}

const loaded = new Map<string, Promise<Model>>();

/** For a step's `run`. A process loads each model once. */
export function loadModel(model: string, task: Task): Promise<Model> {
  const key = `${task} ${model}`;
  const loading = loaded.get(key) ?? load(model, task);
  loaded.set(key, loading);
  loading.catch(() => loaded.delete(key));
  return loading;
}

const checked = new Set<string>();

/**
 * For a step's `check`: downloads the model if need be, and proves that it loads and passes `test`. It is then
 * unloaded, since steps run in other processes. A daemon checks before every run, so success is remembered.
 */
export async function checkModel(model: string, task: Task, test?: (model: Model) => void): Promise<void> {
  const key = `${task} ${model}`;
  if (checked.has(key)) return;
  const found = await load(model, task);
  try {
    test?.(found);
  } finally {
    await found.network.dispose();
  }
  checked.add(key);
}
