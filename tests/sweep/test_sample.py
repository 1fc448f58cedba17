"""The sweep on a seeded sample of onnxruntime's test models. ``make sweep`` takes them all."""

import random

import onnx
import pytest

from tests.files.test_onnx_model import model
from tests.support.samples import sample
from tests.sweep.running import ARCHIVE, KNOWN_MISSES, models_in, outcomes
from tests.sweep.trials import Subject, Wrong

SAMPLE_SIZE = 16


def test_a_sample_passes_every_trial(tmp_path):
    models = [each for each in models_in(sample(ARCHIVE), tmp_path) if each.name not in KNOWN_MISSES]
    found = {each.name: outcomes(each) for each in random.Random(0).sample(models, SAMPLE_SIZE)}
    assert [(name, each) for name, listed in found.items() for each in listed if each.fault] == []
    assert sum(map(bool, found.values())) > SAMPLE_SIZE / 2


def test_the_trials_notice_wrong_results_and_wrong_shapes(tmp_path):
    onnx.save(model("net (float[n] x) => (float[n] y) { y = Neg(x) }"), tmp_path / "a.onnx")
    subject = Subject.of(str(tmp_path / "a.onnx"))
    with pytest.raises(Wrong, match="'y' differs"):
        subject.require_same_results(model("net (float[n] x) => (float[n] y) { y = Identity(x) }"))
    with pytest.raises(Wrong, match="'y' is declared"):
        subject.require_true_declarations(model("net (float[n] x) => (float[9] y) { y = Neg(x) }"))
