"""The enums of ``ge``, and what its objects answer when asked for a member that the stand-in lacks."""

from enum import Enum, IntEnum
from typing import TYPE_CHECKING, Any

from passes._support.wording import did_you_mean
from passes.formats import names
from passes.ir import dtypes

if TYPE_CHECKING:

    class DataType(IntEnum):
        DT_FLOAT = 0

    class Format(IntEnum):
        FORMAT_ND = 2

else:
    DataType = IntEnum("DataType", {each.compiler_name: code for code, each in dtypes.BY_CODE.items()})
    Format = IntEnum(
        "Format", {f"FORMAT_{name.removeprefix('FORMAT_')}": code for name, code in names.NUMBERS.items()}
    )


class Placement(IntEnum):
    PLACEMENT_HOST = 0
    PLACEMENT_DEVICE = 1


class DumpFormat(IntEnum):
    """Files import it. Nothing here takes it, because the stand-in writes no dumps."""

    kOnnx = 0  # noqa: N815
    kTxt = 1  # noqa: N815
    kReadable = 2  # noqa: N815


class PassStage(str, Enum):  # noqa: UP042
    BEFORE_INFER_SHAPE = "BeforeInferShape"
    AFTER_INFER_SHAPE = "AfterInferShape"
    AFTER_BUILTIN_FUSION_PASS = "AfterBuiltinFusionPass"
    AFTER_ORIGIN_GRAPH_OPTIMIZE = "AfterOriginGraphOptimize"


def data_type_of(dtype: str) -> DataType:
    return DataType(dtypes.describe(dtype).code)


def dtype_of(data_type: int) -> str:
    return dtypes.BY_CODE[DataType(data_type)].name


def format_of(name: str) -> Format:
    return Format(names.to_integer(name))


def format_name(format: int) -> str:
    return names.from_integer(Format(format)).name


def lacks(name: str, known: list[str]) -> str:
    guess = did_you_mean(name.rpartition(".")[2], (each for each in known if not each.startswith("_")))
    return f"The stand-in for the ge package has no {name}.{guess}"


class NamesWhatItLacks:
    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            raise AttributeError(lacks(f"{type(self).__name__}.{name}", dir(self)))


def require(value: object, kind: Any, what: str) -> None:
    if not isinstance(value, kind):
        raise TypeError(f"{what} cannot be a {type(value).__name__}")
