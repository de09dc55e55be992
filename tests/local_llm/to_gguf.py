"""Converts SmolLM2's bfloat16 safetensors to 8-bit GGUF, without torch: to_gguf.py FOLDER OUT."""

import json
import sys
from pathlib import Path

import gguf
import numpy as np


def describe(writer, config, folder):
    tokenizer = json.loads((folder / "tokenizer.json").read_text("utf-8"))
    heads = config["num_attention_heads"]
    vocabulary = sorted(tokenizer["model"]["vocab"], key=tokenizer["model"]["vocab"].get)
    special = {token["id"] for token in tokenizer["added_tokens"] if token["special"]}
    kinds = {True: gguf.TokenType.CONTROL, False: gguf.TokenType.NORMAL}
    facts = {
        "name": folder.name,
        "block_count": config["num_hidden_layers"],
        "context_length": config["max_position_embeddings"],
        "embedding_length": config["hidden_size"],
        "feed_forward_length": config["intermediate_size"],
        "head_count": heads,
        "head_count_kv": config["num_key_value_heads"],
        "rope_freq_base": config["rope_theta"],
        "rope_dimension_count": config["hidden_size"] // heads,
        "layer_norm_rms_eps": config["rms_norm_eps"],
        "file_type": gguf.LlamaFileType.MOSTLY_Q8_0,
        "tokenizer_model": "gpt2",
        "tokenizer_pre": "smollm",
        "token_list": vocabulary,
        "token_types": [kinds[index in special] for index in range(len(vocabulary))],
        "token_merges": [
            m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]
        ],
        "bos_token_id": config["bos_token_id"],
        "eos_token_id": config["eos_token_id"],
        "add_bos_token": False,
        "chat_template": json.loads((folder / "tokenizer_config.json").read_text("utf-8"))[
            "chat_template"
        ],
    }
    for name, value in facts.items():
        getattr(writer, f"add_{name}")(value)


def tensors(file):
    raw = np.memmap(file, np.uint8, "r")
    start = 8 + int.from_bytes(raw[:8].tobytes(), "little")
    for name, entry in json.loads(raw[8:start].tobytes()).items():
        if name != "__metadata__":
            first, last = (start + offset for offset in entry["data_offsets"])
            widened = np.array(raw[first:last]).view("<u2").astype(np.uint32) << 16
            yield name, widened.view(np.float32).reshape(entry["shape"])


def convert(folder, target):
    config = json.loads((folder / "config.json").read_text("utf-8"))
    writer, eight_bit = gguf.GGUFWriter(target, "llama"), gguf.GGMLQuantizationType.Q8_0
    describe(writer, config, folder)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    rotated = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, values in tensors(folder / "model.safetensors"):
        if heads := rotated.get(name.split(".")[-2]):  # llama.cpp's layout for rotary embeddings
            values = (
                values.reshape(heads, 2, -1, values.shape[1]).swapaxes(1, 2).reshape(values.shape)
            )
        name = names.get_name(name, try_suffixes=(".weight",))
        if values.ndim == 1:
            writer.add_tensor(name, values)
        else:
            writer.add_tensor(name, gguf.quants.quantize(values, eight_bit), raw_dtype=eight_bit)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    convert(Path(sys.argv[1]), sys.argv[2])
