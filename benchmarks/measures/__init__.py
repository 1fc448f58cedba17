"""One file for each measure. Its function's docstring is the heading of its figures."""

from collections.abc import Callable, Iterator

from benchmarks.figures import Figure
from benchmarks.measures.bounds import exporting, holding, widening
from benchmarks.measures.checking import checking
from benchmarks.measures.fusing import fusing
from benchmarks.measures.history import history
from benchmarks.measures.opening import opening
from benchmarks.measures.panning import panning
from benchmarks.measures.reading import reading
from benchmarks.measures.scaling import scaling
from benchmarks.measures.simplifying import simplifying
from benchmarks.measures.starting import starting
from benchmarks.measures.stepping import stepping
from benchmarks.plan import Plan

MEASURES: dict[str, Callable[[Plan], Iterator[Figure]]] = {
    each.__name__: each
    for each in (
        starting,
        opening,
        stepping,
        panning,
        reading,
        scaling,
        widening,
        exporting,
        holding,
        fusing,
        history,
        simplifying,
        checking,
    )
}
