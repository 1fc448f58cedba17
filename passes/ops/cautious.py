"""The dim solver of ordinary shape inference, which has no hints and records no guards."""

from itertools import count

from passes.ir import UNKNOWN_DIM, UNKNOWN_RANK, Expr, Shape
from passes.ir.expressions import RELATIONS
from passes.ops.placeholders import has_placeholder, unknown_dim, verdict
from passes.ops.registry import Dims, Invalid, Unsupported


class CautiousSolver:
    """Stands a placeholder in for each unknown dim, and concludes only what holds whatever its size.

    Placeholders can cancel: ``[-1, 3, 4]`` reshaped by ``[0, -1]`` is ``[-1, 12]``.
    """

    def __init__(self, label: str = "") -> None:
        """The label keeps its placeholders apart from those of another solver."""
        self._label, self._numbers = label, count()
        self.positive: frozenset[str] = frozenset()
        """The symbols that are not 0."""

    def open(self, shape: Shape) -> Dims | None:
        """A description's shape as a rule takes it."""
        if shape == UNKNOWN_RANK:
            return None
        return tuple(dim if dim >= 0 else self.unknown() for dim in shape)

    @staticmethod
    def close(dims: Dims | None) -> Shape | None:
        """A rule's answer with each dim that is no integer unknown again."""
        return None if dims is None else tuple(d if isinstance(d, int) else UNKNOWN_DIM for d in dims)

    def expect(self, left: Expr, relation: str, right: Expr) -> bool:
        if isinstance(left, int) and isinstance(right, int):
            return bool(RELATIONS[relation](left, right))
        if (answer := verdict(left, relation, right, self.positive)) is None:
            raise Unsupported("the result depends on a dim that is unknown")
        return answer

    def unify(self, left: Expr, right: Expr, what: str) -> Expr:
        if isinstance(left, int) and isinstance(right, int) and left != right:
            raise Invalid(f"{what} differ: {left} and {right}")
        return (
            right
            if isinstance(right, int) or (has_placeholder(left) and not has_placeholder(right))
            else left
        )

    def broadcast(self, left: Expr, right: Expr) -> Expr:
        if right in (left, 1):
            return left
        if left == 1:
            return right
        if isinstance(left, int) and isinstance(right, int):
            raise Invalid(f"dims {left} and {right} cannot be broadcast")
        # Beside a known dim other than 1, an unknown one is either 1 or the same.
        return next((dim for dim in (left, right) if isinstance(dim, int)), self.unknown())

    def unknown(self) -> Expr:
        return unknown_dim(f"{self._label}{next(self._numbers)}")
