from passes.engine import Declined, Ops, PatternPass, Term, Value
from passes.transforms.operators._scales import misfit, scale


class FuseRmsNorm(PatternPass):
    """Fuses a division by the root mean square, and its scale, into one RmsNorm.

    Models in half precision cast to float32 and back around the division. Those casts go too, because RmsNorm
    computes in float32 itself. The pass is this project's own.
    """

    def pattern(self, op: Ops, x: Term, axes: Term, epsilon: Term, gamma: Term) -> Term:
        wide = op.optional(op.Cast(x))
        squared = wide**2 | wide * wide | op.Square(wide)
        mean = op.optional(op.ReduceMean(squared, op.optional(axes), keep_dims=True).named("mean") + epsilon)
        root = op.Sqrt(mean)
        normal = wide / root | wide * (op.Rsqrt(mean) | op.Reciprocal(root) | 1 / root)
        return (op.optional(op.Cast(normal)) * gamma | normal).named("y")

    def condition(self, x: Value, y: Value, mean: Value, gamma: Value | None) -> Declined | None:
        return misfit(x, y, mean, gamma)

    def replacement(self, op: Ops, x: Value, mean: Value, epsilon: Value | None, gamma: Value | None) -> Term:
        return op.RmsNorm(x, scale(x, mean, gamma), epsilon=epsilon.number if epsilon else 0.0)
