"""Runs `blindcheck judge` against a real model on llama.cpp, and prints what the model did.

    python -m benchmarks.real_model MODEL [--server PATH]

MODEL is a GGUF file, or a folder with HuggingFaceTB/SmolLM2-360M-Instruct as Hugging Face serves it. Converting the
folder needs `pip install gguf safetensors ml_dtypes`. conda-forge's `llama.cpp` package has `llama-server`.
"""

import argparse
import json
import os
import random
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections import Counter
from pathlib import Path

ITEMS = 12
WINDOW = 2048
RUBRIC = 'rubric = "The answer to the sum must be right."'
ONE_ANSWER = 'fields = {context = ["question"], candidates = ["a"]}'
JUDGES = {
    "pairwise": f'{RUBRIC}\nmode = "pairwise"\nfields = {{context = ["question"], candidates = ["a", "b"]}}',
    "grade": f'{RUBRIC}\nmode = "grade"\nfields = {{context = ["question"], candidates = ["a"], reference = "answer"}}',
    "two questions": f"""
        mode = "classify"
        questions = [{{name = "right", {RUBRIC}}}, {{name = "short", rubric = "The answer must be one sentence."}}]
        {ONE_ANSWER}""",
    "template": f"""
        {RUBRIC}
        mode = "classify"
        template = "{{{{question}}}} A pupil says: {{{{a}}}} Is the pupil right? Answer yes or no."
        reply_pattern = '(?i)\\b(yes|no)\\b'
        reply_values = {{yes = "pass", no = "fail"}}
        {ONE_ANSWER}""",
}
LAYER_TENSORS = {
    "input_layernorm": "attn_norm",
    "post_attention_layernorm": "ffn_norm",
    "self_attn.q_proj": "attn_q",
    "self_attn.k_proj": "attn_k",
    "self_attn.v_proj": "attn_v",
    "self_attn.o_proj": "attn_output",
    "mlp.gate_proj": "ffn_gate",
    "mlp.up_proj": "ffn_up",
    "mlp.down_proj": "ffn_down",
}


def convert(folder: Path, target: Path) -> None:
    """SmolLM2 only: a Llama with tied embeddings and a byte-pair vocabulary. Weights become 8-bit."""
    import gguf
    import ml_dtypes  # noqa: F401  Teaches NumPy bfloat16.
    from safetensors.numpy import load_file

    config = json.loads((folder / "config.json").read_text())
    tokenizer = json.loads((folder / "tokenizer.json").read_text())
    heads = {"attn_q": config["num_attention_heads"], "attn_k": config["num_key_value_heads"]}
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["attn_q"])
    writer.add_head_count_kv(heads["attn_k"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])

    vocabulary = sorted(tokenizer["model"]["vocab"], key=tokenizer["model"]["vocab"].get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(vocabulary)
    writer.add_token_types([gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in vocabulary])
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)
    writer.add_add_bos_token(False)

    weights = load_file(folder / "model.safetensors")
    names = {"model.embed_tokens": "token_embd", "model.norm": "output_norm"}
    for layer in range(config["num_hidden_layers"]):
        names |= {f"model.layers.{layer}.{old}": f"blk.{layer}.{new}" for old, new in LAYER_TENSORS.items()}
    for old, new in names.items():
        tensor = weights.pop(f"{old}.weight").astype("float32")
        if count := heads.get(new.rpartition(".")[2]):  # llama.cpp interleaves the halves of each rotary head.
            tensor = tensor.reshape(count, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
        kind = gguf.GGMLQuantizationType.Q8_0 if tensor.ndim == 2 else gguf.GGMLQuantizationType.F32
        writer.add_tensor(f"{new}.weight", gguf.quants.quantize(tensor, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def sums() -> list[dict[str, str]]:
    """Candidate a is right in every other item. The last item cannot fit the window."""
    chance, items = random.Random(1), []
    for n in range(ITEMS):
        x, y = chance.randint(2, 40), chance.randint(2, 40)
        right, wrong = f"It is {x + y}.", f"It is {x + y + chance.randint(3, 9)}."
        a, b = (wrong, right) if n % 2 else (right, wrong)
        items.append({"id": str(n), "question": f"What is {x} + {y}?", "answer": str(x + y), "a": a, "b": b})
    return [*items, items[0] | {"id": "long", "question": "Think it over. " * WINDOW + items[0]["question"]}]


def judge(folder: Path, mode: str, url: str) -> str:
    settings = 'model = "smollm2"\ntemperature = 0\nmax_tokens = 150'
    endpoint = f'endpoint = {{provider = "llamacpp", base_url = "{url}/v1", concurrency = 1}}'
    (folder / "judge.toml").write_text(f"{settings}\n{JUDGES[mode]}\n{endpoint}\n")
    command = [sys.executable, "-m", "blindcheck", "judge", folder / "judge.toml", folder / "items.jsonl"]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("BLINDCHECK_")}
    environment["BLINDCHECK_DATA_DIR"] = str(folder / "state")
    began = time.monotonic()
    output = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True, timeout=400).stdout
    seconds, lines = time.monotonic() - began, [json.loads(line) for line in output.splitlines()]
    lines = [line["questions"]["right"] if "questions" in line else line for line in lines]
    verdicts = [verdict for line in lines for verdict in line["verdicts"]]
    truth = ("a", "b") if mode == "pairwise" else ("pass", "fail")
    right = sum(line["value"] == truth[n % 2] for n, line in enumerate(lines[:ITEMS]))
    said = Counter(verdict["verdict"] or verdict["failure"] for verdict in verdicts)
    outcomes = Counter(line["outcome"] for line in lines)
    counts = [", ".join(f"{count} {name}" for name, count in tally.most_common()) for tally in (said, outcomes)]
    return f"| {mode} | {' | '.join(counts)} | {right} of {ITEMS} | {seconds / len(verdicts):.1f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path)
    parser.add_argument("--server", default="llama-server")
    args = parser.parse_args()
    model = args.model / "model.gguf" if args.model.is_dir() else args.model
    if args.model.is_dir() and not model.exists():
        convert(args.model, model)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    options = ["--host", "127.0.0.1", "--port", str(port), "-c", str(WINDOW), "-np", "1", "-t", "1"]
    with (
        tempfile.TemporaryDirectory() as name,
        subprocess.Popen([args.server, "-m", model, *options], stderr=subprocess.DEVNULL) as server,
    ):
        try:
            for _ in range(120):
                try:
                    urllib.request.urlopen(f"{url}/health", timeout=5).close()
                    break
                except OSError:
                    time.sleep(0.5)
            Path(name, "items.jsonl").write_text("".join(json.dumps(item) + "\n" for item in sums()))
            print("| Judge | Calls | Items | Answered rightly | Seconds a call |\n|---|---|---|---|---|")
            for mode in JUDGES:
                print(judge(Path(name), mode, url), flush=True)
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
