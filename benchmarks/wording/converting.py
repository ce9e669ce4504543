"""Fetches the model from the hub, and writes it as a GGUF file with 8-bit weights."""

import importlib
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

MODEL = "ibm-granite/granite-4.0-350m"
# Only this benchmark needs them, so a type check of the project must do without.
gguf, hub, numpy = map(importlib.import_module, ("gguf", "huggingface_hub", "numpy"))


def convert(target: Path) -> None:
    folder = Path(hub.snapshot_download(MODEL))
    config = json.loads((folder / "config.json").read_bytes())
    unfinished = target.with_suffix(".part")
    # Its class is a hybrid's, but every layer is attention, which makes it a plain Granite.
    writer = gguf.GGUFWriter(unfinished, "granite")
    _add_shape(writer, config)
    _add_tokenizer(writer, folder, config)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.GRANITE, config["num_hidden_layers"])
    for name, weights in _as_llama_has_them(folder / "model.safetensors", config):
        kind = gguf.GGMLQuantizationType["Q8_0" if weights.ndim == 2 else "F32"]
        stored = names.get_name(name, try_suffixes=[".weight"])
        writer.add_tensor(stored, gguf.quantize(weights, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    unfinished.replace(target)


def _add_shape(writer: Any, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["shared_intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_attention_scale(config["attention_multiplier"])
    writer.add_embedding_scale(config["embedding_multiplier"])
    writer.add_residual_scale(config["residual_multiplier"])
    writer.add_logit_scale(config["logits_scaling"])


def _add_tokenizer(writer: Any, folder: Path, config: dict[str, Any]) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    tokens = {id: text for text, id in tokenizer["model"]["vocab"].items()}
    kinds = dict.fromkeys(tokens, gguf.TokenType.NORMAL)
    for added in tokenizer["added_tokens"]:
        tokens[added["id"]] = added["content"]
        kinds[added["id"]] = gguf.TokenType["CONTROL" if added["special"] else "USER_DEFINED"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("dbrx")
    writer.add_token_list([tokens[id] for id in range(config["vocab_size"])])
    writer.add_token_types([kinds[id] for id in range(config["vocab_size"])])
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)


def _as_llama_has_them(file: Path, config: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, weights in _tensors(file):
        part = name.split(".")[-2]
        if part == "input_linear":
            for half, piece in zip(("gate", "up"), numpy.split(weights, 2), strict=True):
                yield name.replace("shared_mlp.input_linear", f"mlp.{half}_proj"), piece
        elif part in heads:
            # llama.cpp rotates neighbouring rows, where the hub's layout rotates two halves.
            paired = weights.reshape(heads[part], 2, -1, weights.shape[1]).swapaxes(1, 2)
            yield name, paired.reshape(weights.shape)
        else:
            yield name.replace("shared_mlp.output_linear", "mlp.down_proj"), weights


def _tensors(file: Path) -> Iterator[tuple[str, Any]]:
    """Read bfloat16, which numpy lacks: it is the upper half of a float32."""
    data = numpy.memmap(file, mode="r")
    start = 8 + int.from_bytes(data[:8], "little")
    for name, entry in json.loads(bytes(data[8:start])).items():
        if name != "__metadata__":
            first, last = entry["data_offsets"]
            halves = numpy.asarray(data[start + first : start + last]).view("<u2")
            yield name, (halves.astype("<u4") << 16).view("<f4").reshape(entry["shape"])


if __name__ == "__main__":
    convert(Path(sys.argv[1]))
