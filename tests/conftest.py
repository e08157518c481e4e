import os
from functools import cache
from pathlib import Path

import pytest
import torch
from hypothesis import settings

from tests import tiny

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
# Tiny models gain nothing from threads, and lose much when another process wants a core.
torch.set_num_threads(1)


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("RCRC_DATA"):
        pytest.skip("set RCRC_DATA to the folder of real data")
    return Path(os.environ["RCRC_DATA"])


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    """The folder of a tiny masked language model of a family."""
    return cache(lambda family="bert": tiny.save_encoder(family, tmp_path_factory.mktemp(family)))


@pytest.fixture(scope="session")
def eager(encoder):
    """A shared pipeline of an architecture and a family, with small windows."""
    return cache(lambda arch, family="bert": tiny.eager_pipeline(arch, encoder(family), window=64))


@pytest.fixture(params=list(tiny.MODELS))
def arch(request):
    return request.param


@pytest.fixture(scope="session")
def checkpoint(eager, tmp_path_factory):
    """The folder of a saved `eager` model."""

    @cache
    def save(arch="chunk"):
        folder = tmp_path_factory.mktemp(arch)
        eager(arch).save_pretrained(folder)
        return folder

    return save
