import pytest

from passes.formats import names


def test_numbers():
    expected = {"ND": 2, "C1HWNCoC0": 25, "FRACTAL_NZ": 29, "FORMAT_RESERVED": 40, "FRACTAL_NZ_C0_8": 54}
    assert {name: names.NUMBERS[name] for name in expected} == expected


def test_the_integer_holds_groups_and_c0():
    assert names.to_integer("FRACTAL_Z", 32, 16) == 83894276
    assert names.from_integer(83894276) == ("FRACTAL_Z", 32, 16)
    assert names.from_integer(0x0104) == ("FRACTAL_Z", 1, None)
    assert names.from_integer(200) == ("FORMAT_RESERVED", 1, None)


@pytest.mark.parametrize("name", names.NAMES)
def test_every_name_survives_a_round_trip(name):
    assert names.parse_name(name.lower()) == name
    assert names.from_integer(names.to_integer(name)) == (name, 1, None)
    if name != "FRACTAL_ZZ":
        assert names.from_dump_text(names.to_dump_text(name, 3)) == (name, 3, None)


@pytest.mark.parametrize(
    "text", ["nchw", "RESERVED", "FRACTAL_ZZ", "FRACTAL_Z:", "FRACTAL_Z:-1", "FRACTAL_Z:65536", "ND:²"]
)
def test_bad_dump_text_is_no_format(text):
    assert names.from_dump_text(text).name == "FORMAT_RESERVED"


def test_fractal_zz_has_no_spelling_in_dumps():
    assert names.to_dump_text("FRACTAL_ZZ") == "RESERVED"
