"""Writes a BERT token classifier from the hub as a folder with 8-bit ONNX weights.

    python export-model.py dslim/bert-base-NER FOLDER

For tests and scores where the hub gives no ONNX weights. `optimum-cli export onnx` does this for any
architecture, but needs gigabytes of PyTorch. Needs: onnx onnxruntime safetensors tokenizers huggingface_hub.
"""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import QuantType, quantize_dynamic
from safetensors.numpy import load_file
from tokenizers import BertWordPieceTokenizer

name, folder = sys.argv[1], Path(sys.argv[2])
(folder / "onnx").mkdir(parents=True, exist_ok=True)
for file in ("config.json", "tokenizer_config.json"):
    shutil.copyfile(hf_hub_download(name, file), folder / file)
config = json.loads((folder / "config.json").read_text())
if (config["model_type"], config["hidden_act"]) != ("bert", "gelu"):
    sys.exit(f"{name} is not a plain BERT model")
lowercase = json.loads((folder / "tokenizer_config.json").read_text()).get("do_lower_case", True)
BertWordPieceTokenizer(hf_hub_download(name, "vocab.txt"), lowercase=lowercase).save(str(folder / "tokenizer.json"))

weights = load_file(hf_hub_download(name, "model.safetensors"))
heads = config["num_attention_heads"]
head_size = config["hidden_size"] // heads
nodes, constants = [], []


def constant(value, dtype=np.float32):
    constants.append(numpy_helper.from_array(np.asarray(value, dtype), f"c{len(constants)}"))
    return constants[-1].name


def op(kind, *inputs, output=None, **attributes):
    nodes.append(helper.make_node(kind, inputs, [output or f"n{len(nodes)}"], **attributes))
    return nodes[-1].output[0]


def dense(x, key, output=None):
    product = op("MatMul", x, constant(weights[f"{key}.weight"].T))
    return op("Add", product, constant(weights[f"{key}.bias"]), output=output)


def norm(x, key):
    scale, bias = (constant(weights[f"{key}.LayerNorm.{part}"]) for part in ("weight", "bias"))
    return op("LayerNormalization", x, scale, bias, epsilon=config["layer_norm_eps"])


def by_head(x, order):
    return op("Transpose", op("Reshape", x, constant([0, 0, heads, head_size], np.int64)), perm=order)


def table(kind):
    return weights[f"bert.embeddings.{kind}_embeddings.weight"]


# There is no attention mask: Quadmill sends one window at a time, and so never pads.
length = op("Shape", "input_ids", start=1)
places = op("Slice", constant(table("position") + table("token_type")[0]), constant([0], np.int64), length)
x = norm(op("Add", op("Gather", constant(table("word")), "input_ids"), places), "bert.embeddings")

for index in range(config["num_hidden_layers"]):
    layer = f"bert.encoder.layer.{index}"
    query = by_head(dense(x, f"{layer}.attention.self.query"), [0, 2, 1, 3])
    key = by_head(dense(x, f"{layer}.attention.self.key"), [0, 2, 3, 1])
    value = by_head(dense(x, f"{layer}.attention.self.value"), [0, 2, 1, 3])
    attention = op("Softmax", op("Mul", op("MatMul", query, key), constant(head_size**-0.5)))
    mixed = op("Transpose", op("MatMul", attention, value), perm=[0, 2, 1, 3])
    mixed = op("Reshape", mixed, constant([0, 0, -1], np.int64))
    x = norm(op("Add", dense(mixed, f"{layer}.attention.output.dense"), x), f"{layer}.attention.output")
    wide = op("Gelu", dense(x, f"{layer}.intermediate.dense"))
    x = norm(op("Add", dense(wide, f"{layer}.output.dense"), x), f"{layer}.output")
dense(x, "classifier", output="logits")

graph = helper.make_graph(
    nodes,
    name,
    [helper.make_tensor_value_info("input_ids", TensorProto.INT64, [1, "tokens"])],
    [helper.make_tensor_value_info("logits", TensorProto.FLOAT, [1, "tokens", len(config["id2label"])])],
    constants,
)
model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=9)
# 7 bits of range, since the full 8 overflow on processors without VNNI.
quantize_dynamic(
    model, folder / "onnx/model_quantized.onnx", weight_type=QuantType.QInt8, per_channel=True, reduce_range=True
)
