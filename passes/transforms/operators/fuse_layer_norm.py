from passes.engine import Declined, Ops, PatternPass, Term, Value
from passes.transforms.operators._scales import misfit, scale


class FuseLayerNorm(PatternPass):
    """Fuses a layer normalization that is spelt out into one LayerNorm. The pass is this project's own."""

    def pattern(self, op: Ops, x: Term, axes: Term, eps: Term, gamma: Term, beta: Term) -> Term:
        wide, axes = op.optional(op.Cast(x)), op.optional(axes)
        centred = wide - op.ReduceMean(wide, axes, keep_dims=True).named("mean")
        a, b = op.optional(op.Cast(centred)), op.optional(op.Cast(centred))
        var = op.optional(op.ReduceMean(a**2 | a * a | op.Square(a), axes, keep_dims=True) + eps)
        normal = b / (std := op.Sqrt(var)) | b * (op.Rsqrt(var) | op.Reciprocal(std) | 1 / std)
        scaled = op.optional(op.Cast(normal)) * gamma
        return (scaled + beta | scaled | normal).named("y")

    def condition(self, x: Value, y: Value, mean: Value, gamma: Value, beta: Value | None) -> Declined | None:
        if beta and beta.shape != gamma.shape:
            return Declined(f"beta is {beta}, but gamma is {gamma}", at=beta.node)
        return misfit(x, y, mean, gamma)

    def replacement(self, op: Ops, x: Value, mean: Value, eps: Value, gamma: Value, beta: Value) -> Term:
        axes = dict.fromkeys(("begin_norm_axis", "begin_params_axis"), mean.reduced_axes[0])
        return op.LayerNorm(x, scale(x, mean, gamma), beta, **axes, epsilon=eps.number if eps else 0.0)
