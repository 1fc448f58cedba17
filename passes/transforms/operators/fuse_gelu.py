from math import pi, sqrt

from passes.engine import Ops, PatternPass, Term, Value

SCALE, CUBIC = sqrt(2 / pi), 0.044715


class FuseGelu(PatternPass):
    """Fuses either formula of Gelu, with Erf or with Tanh, into one Gelu. The pass is this project's own."""

    approximates = 1e-5  # Some models round the root of 2 to 1.41421.

    def pattern(self, op: Ops, x: Term) -> Term:
        exact = op.Erf(x / sqrt(2) | x * sqrt(0.5))
        cubic = x + (CUBIC * (x**3 | x * x * x) | CUBIC * x * x * x)
        quadratic = 1 + (CUBIC * (x**2 | x * x) | CUBIC * x * x)
        tanh = op.Tanh(SCALE * (cubic | x * quadratic) | SCALE * x * quadratic).named("tanh")
        gate = 1 + (exact | tanh)
        return x * gate * 0.5 | x * gate / 2 | (x * 0.5 | x / 2) * gate | x * (gate * 0.5 | gate / 2)

    def replacement(self, op: Ops, x: Value, tanh: Value | None) -> Term:
        return op.Gelu(x, approximate="tanh") if tanh else op.Gelu(x)
