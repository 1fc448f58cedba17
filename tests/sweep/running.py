"""Runs the trials on each model in a process of its own, because onnxruntime aborts on some."""

import multiprocessing
import tarfile
import warnings
from pathlib import Path
from typing import NamedTuple

from tests.sweep.trials import TRIALS, Subject, Wrong

ARCHIVE = "onnx/onnxruntime-tests.tar.xz"
KNOWN_MISSES = {
    "matmul_add_missing_shape.onnx": "An input has no declared rank, so its readers get no shape.",
}
_SECONDS_PER_TRIAL = 300


class Outcome(NamedTuple):
    trial: str
    fault: str = ""
    is_wrong: bool = False


def models_in(path, scratch):
    """A model, or those in a folder or a tar archive."""
    if ".tar" in path.suffixes:
        with tarfile.open(path) as archive:
            archive.extractall(path := Path(scratch, path.name), filter="data")
    return sorted(path.rglob("*.onnx")) if path.is_dir() else [path]


def outcomes(path, trials=tuple(TRIALS)):
    """Empty if onnxruntime cannot judge the model."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__, "passes.files.onnx_writer"])
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=_try_all, args=(str(path), trials, sender))
    child.start()
    sender.close()
    try:
        if not _next(receiver):
            return []
        found = []
        for trial in trials:
            found.append(_next(receiver) or Outcome(trial, "The process ended or hung."))
        return found
    finally:
        child.kill()
        child.join()
        receiver.close()


def _next(receiver):
    try:
        return receiver.recv() if receiver.poll(_SECONDS_PER_TRIAL) else None
    except EOFError:
        return None


def _try_all(path, trials, sender):
    warnings.simplefilter("ignore")
    subject = Subject.of(path)
    sender.send(subject is not None)
    for trial in trials if subject else ():
        try:
            TRIALS[trial](subject)
            sender.send(Outcome(trial))
        except Exception as error:
            sender.send(Outcome(trial, f"{type(error).__name__}: {error}"[:240], isinstance(error, Wrong)))
