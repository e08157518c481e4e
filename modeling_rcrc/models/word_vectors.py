"""GloVe-format word vectors, and CoVe on top of them. Both are stored among the model's weights."""

import hashlib
import pickle
import unicodedata
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from .errors import InputError
from .flow_layers import BiLSTM

COVE_SIZE = 300
_TUNED_WORDS = 1000


def word_key(word: str) -> int:
    """A 64-bit hash. Words are looked up by it, so that the vocabulary is a tensor and needs no file of its own."""
    spelling = unicodedata.normalize("NFD", word).encode(errors="replace")
    return int.from_bytes(hashlib.blake2b(spelling, digest_size=8).digest(), signed=True)


def read_glove(path: str, limit: int) -> tuple[Tensor, Tensor]:
    """The keys and the vectors of the file's first `limit` words."""
    keys, number = [], 0
    vectors: list[np.ndarray] = []
    try:
        with Path(path).open(encoding="utf-8-sig", newline="\n") as file:
            for number, line in enumerate(islice(file, limit), start=1):
                if not line.strip():
                    continue
                # Some of GloVe's words hold spaces, so the first line decides how many fields are numbers.
                word, *values = line.rstrip().rsplit(" ", len(vectors[0]) if vectors else -1)
                if len(values) < (len(vectors[0]) if vectors else 2):
                    raise ValueError(number)
                keys.append(word_key(word))
                vectors.append(np.array(values, dtype=np.float32))
        return torch.tensor(keys), torch.from_numpy(np.stack(vectors))
    except OSError as error:
        raise InputError(
            f"{path}: {error.strerror}. word_vectors must be a GloVe file, such as glove.840B.300d.txt."
        ) from None
    except ValueError:
        raise InputError(f"{path}, line {number}: expected UTF-8 with a word and its numbers, and no header.") from None


class WordVectors(nn.Module):
    """Frozen vectors. The first thousand, which are the commonest words, get a learned correction."""

    def __init__(self, words: int, size: int) -> None:
        super().__init__()
        self.sorted_keys = nn.Buffer(torch.zeros(words, dtype=torch.long))
        self.key_rows = nn.Buffer(torch.zeros(words, dtype=torch.long))
        self.vectors = nn.Buffer(torch.zeros(1 + words, size))  # row 0 is for every unknown word
        self.corrections = nn.Parameter(torch.zeros(_TUNED_WORDS, size))

    def fill(self, keys: Tensor, vectors: Tensor) -> None:
        self.sorted_keys[:], order = keys.sort(stable=True)
        self.key_rows[:], self.vectors[1:] = order + 1, vectors

    def forward(self, keys: Tensor) -> tuple[Tensor, Tensor]:
        """The frozen and the tuned vectors. `keys` is `(..., 2)`: each word as written, and in lower case."""
        places = torch.searchsorted(self.sorted_keys, keys.contiguous()).clamp(max=len(self.sorted_keys) - 1)
        written, lowered = (self.key_rows[places] * (self.sorted_keys[places] == keys)).unbind(-1)
        rows = torch.where(written > 0, written, lowered)
        frozen = self.vectors[rows]
        return frozen, frozen + self.corrections[rows.clamp(max=_TUNED_WORDS - 1)] * (rows < _TUNED_WORDS)[..., None]


class CoVe(nn.Module):
    """The frozen translation encoder of McCann et al. (2017), with the output of both its layers."""

    def __init__(self) -> None:
        super().__init__()
        self.layers: Any = nn.ModuleList(BiLSTM(size, COVE_SIZE, dropout=0) for size in (COVE_SIZE, 2 * COVE_SIZE))

    def fill(self, path: str) -> None:
        """Load the state dict of a two-layer bidirectional `nn.LSTM`, which is how its authors publish it."""
        try:
            state = torch.load(path, map_location="cpu", weights_only=True)
            for depth, layer in enumerate(self.layers):
                for lstm, suffix in zip(layer.directions, ("", "_reverse"), strict=True):
                    lstm.load_state_dict({name: state[f"{name[:-1]}{depth}{suffix}"] for name in lstm.state_dict()})
        except (OSError, EOFError, LookupError, RuntimeError, TypeError, pickle.UnpicklingError):
            raise InputError(
                f"{path} is not CoVe's state dict. Get wmtlstm-8f474287.pth from github.com/salesforce/cove."
            ) from None

    def forward(self, vectors: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        first = self.layers[0]([vectors], lengths)
        return first, self.layers[1]([first], lengths)
