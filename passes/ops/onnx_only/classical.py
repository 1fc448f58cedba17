"""The ops of ``ai.onnx.ml`` that the onnx package infers no shape for. A vector is one row of features."""

from passes.ir import Expr
from passes.ops.dims import product, shape_of_rank
from passes.ops.registry import Call, Operand, shape_rule


def _ml(*names: str) -> tuple[str, ...]:
    return tuple(f"onnx.ai.onnx.ml.{name}" for name in names)


def _rows(call: Call) -> Expr:
    shape = shape_of_rank(call, 0, 1)
    return shape[0] if len(shape) > 1 else 1


@shape_rule(*_ml("Scaler", "Normalizer", "Imputer"))
def rescaled_shape(call: Call) -> list[Operand]:
    return [Operand(call.dtype(0) if call.op.endswith("Imputer") else "float32", call.input(0).shape)]


@shape_rule(*_ml("LabelEncoder"))
def labels_shape(call: Call) -> list[Operand]:
    return [Operand(each.dtype, call.input(0).shape) for each in call.outputs[:1]]


@shape_rule(*_ml("LinearRegressor", "SVMRegressor", "TreeEnsembleRegressor"))
def regressor_shape(call: Call) -> list[Operand]:
    return [Operand("float32", (_rows(call), call.int_attr("targets", call.attr("n_targets", 1))))]


@shape_rule(*_ml("TreeEnsembleClassifier"))
def forest_shape(call: Call) -> list[Operand]:
    names = call.attr("classlabels_strings", ())
    classes, rows = len(names or call.attr("classlabels_int64s")), _rows(call)
    return [Operand("string" if names else "int64", (rows,)), Operand("float32", (rows, classes))]


@shape_rule(*_ml("SVMClassifier"))
def support_vector_shape(call: Call) -> list[Operand]:
    """Without probabilities, support vectors give a score for each pair of classes."""
    names = call.attr("classlabels_strings", ())
    classes, rows = len(names or call.attr("classlabels_ints")), _rows(call)
    is_pairwise = classes > 2 and call.attr("vectors_per_class", ()) and not call.attr("prob_a", ())
    scores = classes * (classes - 1) // 2 if is_pairwise else classes
    return [Operand("string" if names else "int64", (rows,)), Operand("float32", (rows, scores))]


@shape_rule(*_ml("FeatureVectorizer"))
def features_shape(call: Call) -> list[Operand]:
    return [Operand("float32", (_rows(call), sum(call.ints_attr("inputdimensions"))))]


@shape_rule(*_ml("ArrayFeatureExtractor"))
def chosen_features_shape(call: Call) -> list[Operand]:
    return [Operand(call.dtype(0), (*(shape_of_rank(call, 0, 1)[:-1] or (1,)), product(call.shape(1))))]


@shape_rule(*_ml("DictVectorizer"))
def vocabulary_shape(call: Call) -> list[Operand]:
    words = call.attr("string_vocabulary", ()) or call.attr("int64_vocabulary")
    return [Operand(each.dtype, (1, len(words))) for each in call.outputs[:1]]
