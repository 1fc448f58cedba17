"""What ``passes diff --values`` reports."""

from collections.abc import Iterator
from math import isfinite
from typing import Any

from passes._support.wording import count, shape_text
from passes.analysis import TensorComparison, ValueComparison
from passes.cli.console import left_out, table


def document(values: ValueComparison) -> dict[str, Any]:
    first = values.first
    return {
        "agree": values.agree,
        "first": first and values.after.node(first.pair.after.node).name,
        "sizes": dict(values.sizes),
        "tensors": [_tensor(values, each) for each in values.tensors],
    }


def _tensor(values: ValueComparison, found: TensorComparison) -> dict[str, Any]:
    was, now = found.pair.before, found.pair.after
    numbers = {key: getattr(found, key) for key in ("largest_error", "relative_error", "tolerance", "cosine")}
    is_measured = found.status != "not checked"
    return {
        "before": values.before.node(was.node).name,
        "after": values.after.node(now.node).name,
        "output": now.output,
        "is_result": found.pair.is_result,
        "status": found.status,
        "cause": found.cause or None,
        "reason": found.reason or None,
        # JSON has no infinity.
        **{
            key: each if is_measured and each is not None and isfinite(each) else None
            for key, each in numbers.items()
        },
    }


def lines(values: ValueComparison, limit: int | None) -> Iterator[str]:
    sizes = ", ".join(f"{name} = {size}" for name, size in values.sizes.items())
    differing = [each for each in values.tensors if each.status == "differs"]
    unchecked = sum(each.status == "not checked" for each in values.tensors)
    yield from ("", f"Values{f' (with {sizes})' if sizes else ''}", f"  {_verdict(values)}")
    compared = count(len(values.tensors) - unchecked, "tensor")
    rest = f", {unchecked:,} not compared" if unchecked else ""
    yield f"  {compared} compared, {len(differing):,} beyond the tolerance{rest}."
    if first := values.first:
        place = "it" if first.index is None else shape_text(first.index)
        change = f"{place} was {first.before} and is now {first.after}"
        yield f"  They first part at {_name(values, first)}: {change}."
        # An error that was only carried in is no news, unless it is that of a result.
        shown = [
            each for each in differing if limit is None or each.cause != "carried in" or each.pair.is_result
        ]
        rows = table((_name(values, each), _error(each), each.cause) for each in shown)
        yield from ("", *rows[:limit], *left_out(rows, limit, "  "))


def _verdict(values: ValueComparison) -> str:
    if values.agree is not None:
        return "The results agree on the inputs that were tried." if values.agree else "The results differ."
    reasons = (each.reason for each in values.tensors if each.pair.is_result and each.reason)
    return f"Whether the results agree cannot be told: {next(reasons, 'no result has a counterpart')}."


def _name(values: ValueComparison, found: TensorComparison) -> str:
    return values.after.node(found.pair.after.node).name


def _error(found: TensorComparison) -> str:
    return f"now {found.after}" if found.index is None else f"relative error {found.relative_error:.2g}"
