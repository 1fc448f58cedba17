"""Real models and compiler files. Their licences keep them out of the repository, so none is copied."""

import os
from functools import cache
from pathlib import Path

import pytest
from huggingface_hub import hf_hub_download

FOLDER = Path(os.environ.get("PASS_WORKBENCH_SAMPLES") or Path(__file__).parents[3] / "shared" / "samples")
NODE_COUNTS = {
    "ge/ge_proto_00017_OptimizeOriginalGraph_FeGraphFusionAfter.txt.gz": 710,
    "ge/ge_proto_00026_afterUBMatch.txt.gz": 399,
    "ge/ge_proto_00046_afterUBMatch.txt.gz": 234,
    "ge/ge_proto_00000062_Build.txt.gz": 170,
    "ge/ge_proto_00000001_Build.txt": 18,
    "ge/ge_onnx_00000001_graph_11_Build.pbtxt": 18,
    "ge/partition_mirrorpad.txt": 4,
    "ge/ge_fusion_sample.air": 9,
    "ge/tdnn.om.json.gz": 132,
    "ge/dynamic_and_static_graph_without_unfold.om": 14,
    "ge/flow_model.om": 3,
    "ge/SobelCustom.om": 3,
    "ge/autofuse_graph.txt": 3,
    "kernel/test_seri_asc_graph.txt": 1,
}


def sample(name):
    path = FOLDER / name
    if not path.exists():
        _absent(f"{path} is absent")
    return path


@cache
def minilm(name="model.onnx"):
    """The path of all-MiniLM-L6-v2, or of its twin model_quantized.onnx."""
    try:
        return Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", f"onnx/{name}"))
    except OSError as error:
        _absent(f"MiniLM cannot be downloaded: {error}")


def _absent(why):
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(why)
