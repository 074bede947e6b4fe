"""llama.cpp's writing speed on the same language model. Needs `llama-bench` and the gguf package.

conda-forge's build has no converter, so the decoder's weights are written to GGUF here, in Q8_0.
The file has no tokenizer and no vision tower: it serves `llama-bench` alone.
"""

import json
import subprocess
from pathlib import Path
from typing import Any


def tokens_a_second(model: Any, file: Path, threads: int, prompt: int, tokens: int) -> float:
    _write_gguf(model, file)
    options = [
        "-m",
        file,
        "-t",
        threads,
        "-p",
        0,
        "-d",
        prompt,
        "-n",
        tokens,
        "-r",
        3,
        "-o",
        "json",
    ]
    done = subprocess.run(["llama-bench", *map(str, options)], capture_output=True, check=True)
    return float(json.loads(done.stdout)[0]["avg_ts"])


def _write_gguf(model: Any, file: Path) -> None:
    import gguf

    config = model.config.get_text_config()
    writer = gguf.GGUFWriter(file, "llama")
    writer.add_block_count(config.num_hidden_layers)
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_vocab_size(config.vocab_size)
    writer.add_tokenizer_model("none")
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    weights = {f"model.{name}": weight for name, weight in model.get_decoder().named_parameters()}
    weights["lm_head.weight"] = model.get_output_embeddings().weight
    for name, weight in weights.items():
        types = gguf.GGMLQuantizationType
        kind = types.Q8_0 if weight.ndim == 2 else types.F32
        data = gguf.quantize(weight.detach().numpy(), kind)
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), data, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
