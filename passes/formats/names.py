"""Format names, the compiler's numbers for them, and how dumps spell a format with its groups and C0."""

from typing import NamedTuple

from passes._support.errors import Error
from passes._support.wording import did_you_mean
from passes.ir import NO_FORMAT, Tensor

ND = "ND"

NAMES = (
    "NCHW", "NHWC", "ND", "NC1HWC0", "FRACTAL_Z", "NC1C0HWPAD", "NHWC1C0", "FSR_NCHW", "FRACTAL_DECONV",
    "C1HWNC0", "FRACTAL_DECONV_TRANSPOSE", "FRACTAL_DECONV_SP_STRIDE_TRANS", "NC1HWC0_C04", "FRACTAL_Z_C04",
    "CHWN", "DECONV_SP_STRIDE8_TRANS", "HWCN", "NC1KHKWHWC0", "BN_WEIGHT", "FILTER_HWCK", "LOOKUP_LOOKUPS",
    "LOOKUP_KEYS", "LOOKUP_VALUE", "LOOKUP_OUTPUT", "LOOKUP_HITS", "C1HWNCoC0", "MD", "NDHWC", "FRACTAL_ZZ",
    "FRACTAL_NZ", "NCDHW", "DHWCN", "NDC1HWC0", "FRACTAL_Z_3D", "CN", "NC", "DHWNC", "FRACTAL_Z_3D_TRANSPOSE",
    "FRACTAL_ZN_LSTM", "FRACTAL_Z_G", "FORMAT_RESERVED", "ALL", "NULL", "ND_RNN_BIAS", "FRACTAL_ZN_RNN",
    "NYUV", "NYUV_A", "NCL", "FRACTAL_Z_WINO", "C1HWC0", "FRACTAL_NZ_C0_16", "FRACTAL_NZ_C0_32",
    "FRACTAL_NZ_C0_2", "FRACTAL_NZ_C0_4", "FRACTAL_NZ_C0_8",
)  # fmt: skip
"""Every format, in the order of the compiler's numbers."""

MARKERS = {"END": 55, "MAX": 255}
"""Names that have a number but are not formats."""

NUMBERS = {name: number for number, name in enumerate(NAMES)} | MARKERS

LETTERED = ("NCHW", "NHWC", "HWCN", "CHWN", "NCDHW", "NDHWC", "DHWCN", "DHWNC")
"""The formats whose name is their axis order."""

NZ_FAMILY = tuple(name for name in NAMES if name.startswith("FRACTAL_NZ"))

MAX_GROUPS = 0xFFFF
PINNABLE_C0 = tuple(2**power for power in range(15))

_BY_NUMBER = {number: name for name, number in NUMBERS.items()}
_SHORT_NAMES = {
    "5HD": "NC1HWC0",
    "6HD": "NDC1HWC0",
    "NZ": "FRACTAL_NZ",
    "FZ": "FRACTAL_Z",
    "ZZ": "FRACTAL_ZZ",
}
_BY_UPPER_CASE = {
    **{name.upper(): name for name in NUMBERS},
    **dict.fromkeys(("RESERVED", "UNDEFINED"), NO_FORMAT),
    **_SHORT_NAMES,
}


class Format(NamedTuple):
    """All that a format integer holds."""

    name: str
    groups: int = 1
    c0: int | None = None


def is_plain(format: str) -> bool:
    """Whether the format keeps each axis whole: ND or a lettered one."""
    return format == ND or format in LETTERED


def has_own_format(tensor: Tensor) -> bool:
    """Whether it is stored neither as ND nor in its origin's format."""
    return tensor.format not in (ND, tensor.origin_format)


def keeps_order(tensor: Tensor) -> bool:
    """Whether its elements lie in the origin's order. Giving letters to an ND origin moves none."""
    return not has_own_format(tensor) or (tensor.origin_format == ND and is_plain(tensor.format))


def parse_name(text: str) -> str:
    """The format that a person means by ``nc1hwc0``, ``FORMAT_NC1HWC0`` or ``5HD``."""
    spelling = str(text).strip().upper().removeprefix("FORMAT_")
    if spelling not in _BY_UPPER_CASE:
        raise Error(f"Unknown format {text!r}.{did_you_mean(spelling, NAMES)}")
    return _BY_UPPER_CASE[spelling]


def from_integer(integer: int) -> Format:
    """Unpack ``number | groups << 8 | code << 24``, where a code above 0 pins C0 to ``2 ** (code - 1)``."""
    code = integer >> 24 & 0xF
    return Format(
        _BY_NUMBER.get(integer & 0xFF, NO_FORMAT),
        max(integer >> 8 & MAX_GROUPS, 1),
        2 ** (code - 1) if code else None,
    )


def to_integer(name: str, groups: int = 1, c0: int | None = None) -> int:
    """The format integer. Like the compiler, it writes one group as 0."""
    check_groups_and_c0(groups, c0)
    number = NUMBERS.get(name, NUMBERS[NO_FORMAT])
    return number | (groups if groups > 1 else 0) << 8 | (c0 or 0).bit_length() << 24


def from_dump_text(text: str) -> Format:
    """Read ``NAME`` or ``NAME:groups`` as the compiler does: case matters, and bad text is no format."""
    name, colon, groups = text.partition(":")
    if name not in NUMBERS or name == "FRACTAL_ZZ":
        return Format(NO_FORMAT)
    if not colon:
        return Format(name)
    digits = groups.lstrip("0") or "0"
    if not (groups.isascii() and groups.isdigit()) or len(digits) > 5 or int(digits) > MAX_GROUPS:
        return Format(NO_FORMAT)
    return Format(name, max(int(digits), 1))


def to_dump_text(name: str, groups: int = 1) -> str:
    """What a dump shows. It never shows C0, and has no spelling for FRACTAL_ZZ."""
    if name not in NUMBERS or name == "FRACTAL_ZZ":
        return "RESERVED"
    return f"{name}:{groups}" if groups > 1 else name


def check_groups_and_c0(groups: int, c0: int | None) -> None:
    """Refuse what a format integer cannot hold."""
    if not 0 <= groups <= MAX_GROUPS:
        raise Error(f"groups must be from 1 to {MAX_GROUPS}, not {groups}.")
    if c0 is not None and c0 not in PINNABLE_C0:
        raise Error(f"c0 must be a power of two from 1 to {PINNABLE_C0[-1]}, not {c0}.")
