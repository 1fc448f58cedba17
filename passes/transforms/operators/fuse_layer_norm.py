from passes.engine import Declined, Ops, PatternPass, Term, Value


class FuseLayerNorm(PatternPass):
    """Fuses a layer normalization that is spelt out into one LayerNorm. The pass is this project's own."""

    def pattern(self, op: Ops, x: Term, axes: Term, eps: Term, gamma: Term, beta: Term) -> Term:
        wide, axes = op.optional(op.Cast(x)), op.optional(axes)
        centred = op.optional(op.Cast(wide - op.ReduceMean(wide, axes, keep_dims=True).named("mean")))
        var = op.ReduceMean(centred**2 | centred * centred | op.Square(centred), axes, keep_dims=True) + eps
        normal = centred / (std := op.Sqrt(var)) | centred * (op.Rsqrt(var) | op.Reciprocal(std) | 1 / std)
        scaled = op.optional(op.Cast(normal)) * gamma
        return scaled + beta | scaled

    def condition(self, x: Value, mean: Value, gamma: Value, beta: Value | None) -> Declined | None:
        axes = mean.reduced_axes
        if axes != list(range(-len(axes), 0)) or not 0 < len(gamma.shape) <= len(axes):
            return Declined(f"it runs over the axes {axes}, and gamma is {list(gamma.shape)}")
        if x.dtype != gamma.dtype or "float" not in x.dtype or (beta and beta.shape != gamma.shape):
            return Declined(f"the types do not fit: x is {x}, gamma is {gamma} and beta is {beta}")
        return None

    def replacement(self, op: Ops, x: Value, mean: Value, eps: Value, gamma: Value, beta: Value) -> Term:
        axes = {"begin_norm_axis": mean.reduced_axes[0], "begin_params_axis": -len(gamma.shape)}
        return op.LayerNorm(x, gamma, beta, **axes, epsilon=eps.number)
