import itertools
import multiprocessing
import os
import random
import signal
import sys

import pytest
import torch
from transformers import Trainer, TrainerState

from modeling_rcrc.cli import main
from tests.cli.runs import NARROW, QUICK, config, weights

FILE_EVENTS = {"open", "os.mkdir", "os.rename", "os.remove", "os.rmdir"}


def run_until(words, folder, moment):
    """Run a command in a child, and kill it before its `moment`th use of a file in `folder`. Count those uses."""
    context = multiprocessing.get_context("fork")
    reached, events = context.RawValue("i", 0), itertools.count(1)

    def audit(event, args):
        # shutil.rmtree names files relative to an open folder.
        if event in FILE_EVENTS and (str(args[0]).startswith(str(folder)) or event in ("os.remove", "os.rmdir")):
            reached.value = next(events)
            if reached.value == moment:
                os.kill(os.getpid(), signal.SIGKILL)

    def child():
        sys.addaudithook(audit)
        main([*map(str, words), "--output", str(folder)])

    process = context.Process(target=child)
    process.start()
    process.join()
    assert process.exitcode == (-signal.SIGKILL if moment else 0)
    return reached.value


@pytest.mark.parametrize("command", ["chunk", "flow", "pretune"])
def test_a_run_that_is_killed_at_any_moment_ends_as_an_unbroken_one(rcrc, encoder, labels, corpus, tmp_path, command):
    words = (
        "train",
        "--first",
        labels,
        "--train",
        labels,
        "--own-history",
        0.5,
        "--dev",
        labels,
        "--arch",
        command,
        *NARROW.get(command, ()),
    )
    if command == "pretune":
        rcrc("synthesize", *corpus, "--output", tmp_path / "data", "--num-proc", 1)
        words = ("pretune", "--data", tmp_path / "data")
    words += ("--model", encoder(), *QUICK, "--save-steps", 1)
    rcrc(*words, "--output", tmp_path / "unbroken")
    moments = run_until(words, tmp_path / "counted", None)

    # Early in the claim of the folder, late in the clearing up, and anywhere between.
    for moment in (5, moments - 4, *random.Random(command).sample(range(1, moments), 2)):
        folder = tmp_path / f"killed-{moment}"
        run_until(words, folder, moment)
        rcrc(*words, "--output", folder, status=int((folder / "config.json").exists()))
        assert config(folder) == config(tmp_path / "unbroken")
        torch.testing.assert_close(weights(folder), weights(tmp_path / "unbroken"), atol=0, rtol=0)


@pytest.mark.parametrize("command", ["chunk", "flow", "pretune"])
def test_a_run_that_dies_in_a_save_resumes_to_the_same_weights(
    rcrc, encoder, labels, corpus, tmp_path, monkeypatch, command
):
    data = ("train", "--train", labels, "--dev", labels, "--arch", command, *NARROW.get(command, ()))
    words = (*(("pretune", *corpus) if command == "pretune" else data), "--model", encoder(), *QUICK, "--save-steps", 1)
    rcrc(*words, "--output", tmp_path / "unbroken")

    save, step, steps = TrainerState.save_to_json, Trainer.training_step, []

    def die_at_the_third(state, path):
        save(state, path)
        if state.global_step == 3:
            os.truncate(path, 20)
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(TrainerState, "save_to_json", die_at_the_third)
        rcrc(*words, "--output", tmp_path / "broken", status=130)
    changed = rcrc(*words, "--output", tmp_path / "broken", "--weight-decay", 0.5, status=1)
    assert "differs in weight_decay" in changed.last_error
    monkeypatch.setattr(
        Trainer, "training_step", lambda self, *a: steps.append(self.state.global_step) or step(self, *a)
    )
    rcrc(*words, "--output", tmp_path / "broken")

    assert set(steps) == {2, 3}
    assert config(tmp_path / "broken") == config(tmp_path / "unbroken")
    torch.testing.assert_close(weights(tmp_path / "broken"), weights(tmp_path / "unbroken"), atol=0, rtol=0)
