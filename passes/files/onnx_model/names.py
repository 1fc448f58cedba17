"""Names that differ from each other."""

from collections import Counter
from collections.abc import Iterable


class Names:
    """Hands out names that are not taken. A reserved name goes only to the first who asks as its owner."""

    def __init__(self, reserved: Iterable[str] = ()) -> None:
        self._unclaimed = set(reserved)
        self._taken = set(self._unclaimed)
        self._tries: Counter[str] = Counter()

    def claim(self, wanted: str, as_owner: bool = False) -> str:
        if as_owner and wanted in self._unclaimed:
            self._unclaimed.remove(wanted)
            return wanted
        name = wanted
        while name in self._taken:
            self._tries[wanted] += 1
            name = f"{wanted}_{self._tries[wanted]}"
        self._taken.add(name)
        return name
