import json

import pytest

import passes


@pytest.mark.parametrize(
    ("value", "cause"), [(["1"], "they are in quotes"), ([1.5], "they would be rounded")]
)
def test_what_is_no_whole_number_is_refused_with_its_cause(value, cause):
    node = {
        "name": "c",
        "op": "Const",
        "attrs": {"value": value},
        "outputs": [{"dtype": "int32", "shape": [1]}],
    }
    with pytest.raises(passes.Error, match=f"Node 'c'.*no int32 values: {cause}"):
        passes.from_bytes(json.dumps({"nodes": [node]}).encode(), "g.json")
