"""Usage: convert_model.py MODEL LAYERS FILE

Downloads SmolLM2 from the model hub, and writes its first layers in llama.cpp's format.
llama.cpp's own converter knows every model, but needs gigabytes of PyTorch.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import gguf
import numpy as np
from huggingface_hub import snapshot_download
from numpy.typing import NDArray

type Tensor = NDArray[np.float32]


def read_tensors(file: Path) -> Iterator[tuple[str, Tensor]]:
    """Read a safetensors file of bfloat16, a type that NumPy lacks."""
    data = file.read_bytes()
    body = 8 + int.from_bytes(data[:8], "little")
    header = json.loads(data[8:body])
    header.pop("__metadata__", None)
    for name, tensor in header.items():
        if tensor["dtype"] != "BF16":
            sys.exit(f"error: {file}: {name} is {tensor['dtype']}, and only BF16 is read")
        start, end = tensor["data_offsets"]
        upper_halves = np.frombuffer(data[body + start : body + end], "<u2").astype(np.uint32)
        yield name, (upper_halves << 16).view(np.float32).reshape(tensor["shape"])


def interleave(weights: Tensor, heads: int) -> Tensor:
    """Put each head's rotary pairs side by side, where llama.cpp expects them."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


def add_network(writer: gguf.GGUFWriter, folder: Path, layers: int) -> None:
    config = json.loads((folder / "config.json").read_bytes())
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(layers)
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, layers)
    for name, weights in read_tensors(folder / "model.safetensors"):
        theirs = names.get_name(name, try_suffixes=[".weight"])
        if theirs is None:
            continue  # a later layer
        if name.endswith("q_proj.weight"):
            weights = interleave(weights, config["num_attention_heads"])
        elif name.endswith("k_proj.weight"):
            weights = interleave(weights, config["num_key_value_heads"])
        writer.add_tensor(theirs, weights)


def add_tokenizer(writer: gguf.GGUFWriter, folder: Path) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    ids: dict[str, int] = tokenizer["model"]["vocab"]
    special = {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(ids, key=ids.__getitem__)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens])
    writer.add_add_bos_token(False)
    # The merges, the special tokens and the chat template.
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer, quiet=True)


def main(model: str, layers: str, file: str) -> None:
    folder = Path(snapshot_download(model, allow_patterns=["*config.json", "tokenizer.json", "model.safetensors"]))
    writer = gguf.GGUFWriter(file, "llama")
    add_network(writer, folder, int(layers))
    add_tokenizer(writer, folder)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
