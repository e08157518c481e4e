import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("RCRC_DATA"):
        pytest.skip("set RCRC_DATA to the folder of real data")
    return Path(os.environ["RCRC_DATA"])
