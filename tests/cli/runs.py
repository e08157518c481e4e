"""Settings for the shortest of training runs, and what they saved."""

import json

from safetensors.torch import load_file

QUICK = ("--bf16", "false", "--max-steps", 4, "--per-device-train-batch-size", 2)
NARROW = {"chunk": (), "flow": ("--rnn-size", 8)}


def weights(folder):
    return load_file(folder / "model.safetensors")


def config(folder):
    return json.loads((folder / "config.json").read_text())
