import pytest

import passes
from passes import examples


@pytest.mark.parametrize(
    ("example", "text", "level"),
    [("one-convolution", "kernel-v1", "kernel"), ("sum-of-squares", "infer-shape", "operator")],
)
def test_a_pipeline_of_the_other_level_is_bad_input(example, text, level):
    with pytest.raises(passes.Error, match=f"works on {level} graphs, and this is"):
        passes.run(examples.find(example).build(), passes.parse_pipeline(text, level))
