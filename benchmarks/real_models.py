"""Public models that the benchmarks download."""

from pathlib import Path

from huggingface_hub import hf_hub_download


def minilm() -> Path:
    return Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))
