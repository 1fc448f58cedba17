from passes.engine import Declined, Ops, PatternPass, Term, Value


class FuseRmsNorm(PatternPass):
    """Fuses a division by the root mean square, and its scale, into one RmsNorm.

    Models in half precision cast to float32 and back around the division. Those casts go too, because RmsNorm
    computes in float32 itself. The pass is this project's own.
    """

    def pattern(self, op: Ops, x: Term, axes: Term, epsilon: Term, gamma: Term) -> Term:
        wide = op.optional(op.Cast(x))
        squared = wide**2 | wide * wide | op.Square(wide)
        mean = op.ReduceMean(squared, axes, keep_dims=True).named("mean") + epsilon
        inverse = op.Rsqrt(mean) | op.Reciprocal(root := op.Sqrt(mean)) | 1 / root
        return op.optional(op.Cast(wide / root | wide * inverse)) * gamma

    def condition(self, x: Value, mean: Value, gamma: Value) -> Declined | None:
        if not gamma.shape or mean.reduced_axes != list(range(-len(gamma.shape), 0)):
            return Declined(f"it runs over the axes {mean.reduced_axes}, but gamma is {list(gamma.shape)}")
        if x.dtype != gamma.dtype or "float" not in x.dtype:
            return Declined(f"x is {x.dtype} and gamma is {gamma.dtype}", at=gamma.node)
        return None

    def replacement(self, op: Ops, x: Value, epsilon: Value, gamma: Value) -> Term:
        return op.RmsNorm(x, gamma, epsilon=epsilon.number)
