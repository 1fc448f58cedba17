import numpy as np
import onnxruntime
import pytest

import passes
from tests.support import onnx_text
from tests.support.autofuse import holders, ran
from tests.support.samples import minilm, sample

TRANSFORMERS = ["gpt2_ts", "gpt2_ext", "llama_dynamo", "llama_ext", "llama_ts", "vit_ts"]


def feed_for(session, batch, length):
    generator, feed = np.random.default_rng(0), {}
    for each in session.get_inputs():
        shape = [
            dim if isinstance(dim, int) else length if at else batch for at, dim in enumerate(each.shape)
        ]
        if "int" not in each.type:
            feed[each.name] = generator.standard_normal(shape).astype("float32")
        else:
            feed[each.name] = (
                np.ones(shape, "int64") if "mask" in each.name else generator.integers(0, 2, shape)
            )
    return feed


@pytest.mark.parametrize("name", ["minilm", *TRANSFORMERS])
def test_the_kernels_give_onnxruntimes_results(name):
    path = minilm() if name == "minilm" else sample(f"onnx/{name}.onnx")
    run = ran(passes.load(path), "autofuse", check=name in ("llama_dynamo", "gpt2_ext"))
    assert {check.status for check in run.checks.values()} <= {"same"}
    assert holders(run.graph)
    session = onnxruntime.InferenceSession(path)
    for feed in (feed_for(session, 2, 5), feed_for(session, 1, 9)):
        for got, wanted in zip(passes.evaluate(run.graph, feed), session.run(None, feed), strict=True):
            np.testing.assert_allclose(got, wanted, atol=1e-4, strict=True)
    if name == "minilm":
        assert sum(step.title.endswith("by x·x") for step in run.steps) == 13
        assert not [node for each in holders(run.graph) for node in each.kernel.nodes if node.op == "Pow"]


@pytest.mark.parametrize("shape", ["n, 10", "4, 10", "n, m"])
def test_a_mean_squared_error_gains_a_leading_axis(shape):
    graph = onnx_text.loaded(f"""
    mse (float[{shape}] x, float[{shape}] y) => (float loss) <float two = {{2}}> {{
        error = Sub(x, y)
        square = Pow(error, two)
        loss = ReduceMean<keepdims = 0>(square)
    }}""")
    run = ran(graph, "autofuse", check=True)
    assert "expand-dims-for-all-reduce" in {step.pass_name for step in run.steps}
    assert ({check.status for check in run.checks.values()}, run.findings) == ({"same"}, [])
