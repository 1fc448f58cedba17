import json
from pathlib import Path

import pytest

from passes import storage_shape
from passes._support.errors import Error
from passes.formats import explain_storage

ROWS = [
    json.loads(line) for line in (Path(__file__).parents[1] / "cases/formats.jsonl").read_text().splitlines()
]


def arguments(row):
    return {key: value for key, value in row.items() if key not in ("expanded", "shape", "error", "quirk")}


def test_every_answer_of_the_original_is_reproduced_and_its_quirk_is_found():
    rows = [row for row in ROWS if "error" not in row]
    assert len(rows) == 1457
    for row in rows:
        storage = explain_storage(**arguments(row))
        assert list(storage.expanded) == row["expanded"], row
        assert list(storage_shape(**arguments(row))) == row["shape"], row
        assert (storage.quirk and storage.quirk.kind) == row.get("quirk"), row
        if not storage.quirk and not storage.caveat:
            assert storage.corrected == storage.shape, row


def test_every_refusal_of_the_original_is_reproduced():
    rows = [row for row in ROWS if "error" in row]
    assert len(rows) == 43
    for row in rows:
        with pytest.raises(Error):
            storage_shape(**arguments(row))


@pytest.mark.parametrize(
    ("origin", "shape", "format", "options", "faithful", "corrected"),
    [
        ("NCHW", [-2], "NC1HWC0", {}, (-2, 1, 1, 1, 16), (-2,)),
        ("ND", [8, 17], "NC1HWC0", {}, (1, 1, 1, 1, 16), None),
        ("NCDHW", [2, 3, 4, 5, 6], "NC1HWC0", {}, (2, 1, 5, 6, 16), None),
        ("CHWN", [17, 5, 5, 8], "NC1HWC0", {}, (17, 5, 5, 8), (8, 2, 5, 5, 16)),
        ("NCHW", [8, 17], "NC1HWC0", {"reshape_type": "C"}, (8, 17), (1, 1, 17, 1, 16)),
        ("NCHW", [8, 17], "NC1HWC0", {"reshape_type": "FORBIDDEN"}, (8, 17), None),
        ("NCHW", [8, 17, -1, -1], "FRACTAL_Z_WINO", {}, (2, 1, 2, 1, 8, 16), (2, 1, 2, -1, 8, 16)),
        ("ND", [-1], "ND_RNN_BIAS", {"hidden_size": 5}, (0,), (-1,)),
        ("ND", [-1, -1, -1], "NYUV_A", {}, (0, 0, -1), (-1, -1, -1)),
        ("HWCN", [-1, 3, 1, 32], "FRACTAL_Z", {"groups": 32}, (-1, 2, 16, 16), (-1, 1, 16, 16)),
        ("NCHW", [4, 8, 7, 2], "C1HWNCoC0", {}, (1, 7, 2, 1, 16, 16), (1, 7, 2, 4, 16, 16)),
        ("DHWCN", [1, 1, 1, 8, 32], "FRACTAL_Z_3D_TRANSPOSE", {"c0": 32}, (2, 1, 16, 32), (1, 1, 16, 32)),
    ],
)
def test_a_wrong_answer_is_explained_and_corrected_where_it_can_be(
    origin, shape, format, options, faithful, corrected
):
    storage = explain_storage(origin, shape, format, "float16", **options)
    assert (storage.shape, storage.corrected) == (faithful, corrected)
    assert storage.quirk or storage.caveat


@pytest.mark.parametrize(
    ("origin", "shape", "format", "stored"),
    [
        ("NC1HWC0", [8, 2, 5, 5, 4], "NCHW", (8, 8, 5, 5)),
        ("NC1HWC0", [8, 2, 5, 5, 4], "FRACTAL_Z", (50, 1, 16, 4)),
        ("NC1HWC0", [8, 17, 5, 5], "C1HWNCoC0", (2, 5, 5, 1, 1, 16)),
        ("NC1HWC0", [8, 17], "NCHW", (8, 17)),
        ("C1HWNCoC0", [2, 3, 5, 7, 16, 16], "HWCN", (3, 5, 32, 7)),
        ("ND", [20, 40], "FRACTAL_Z", (2, 3, 16, 16)),
        ("NCHW", [20, 40], "FRACTAL_Z", (80, 1, 16, 16)),
        ("ND", [], "NC1HWC0", (1, 1, 1, 1, 16)),
        ("ND", [], "FRACTAL_NZ", ()),
        ("ND", [], "ND", ()),
        ("NCHW", [64], "ND", (64,)),
        ("NCHW", [64], "NCHW", (64,)),
        ("nchw", [8, 17, 5, 5], "format_nc1hwc0", (8, 2, 5, 5, 16)),
    ],
)
def test_blocked_origins_and_low_ranks(origin, shape, format, stored):
    assert storage_shape(origin, shape, format, "float16") == stored


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"format": "NC1HWCO"}, "Did you mean 'NC1HWC0'"),
        ({"format": "END"}, "no format"),
        ({"dtype": "flaot16"}, "Did you mean 'float16'"),
        ({"origin_shape": [1.5]}, "whole numbers"),
        ({"origin_shape": 4}, "whole numbers"),
        ({"origin_shape": [1, -2]}, "unknown rank"),
        ({"origin_shape": [1, 2**40, 2**40, 2**40], "format": "FRACTAL_Z"}, "overflows"),
        ({"format": "FRACTAL_ZN_RNN", "hidden_size": 0, "input_size": 5}, "hidden_size"),
        ({"groups": -1}, "groups"),
        ({"groups": "2"}, "whole number"),
        ({"c0": 12}, "power of two"),
        ({"reshape_type": None}, "text"),
    ],
)
def test_bad_arguments_are_named(change, words):
    good = {"origin_format": "NCHW", "origin_shape": [8, 17, 5, 5], "format": "NC1HWC0", "dtype": "float16"}
    with pytest.raises(Error, match=words):
        storage_shape(**good | change)
