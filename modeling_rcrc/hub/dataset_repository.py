"""A folder of pre-tuning examples as a data set repository."""

import re
from functools import partial
from pathlib import Path
from shutil import copyfile

from ..data.synthesized import DATASET_NAME, ROWS_FOLDER, SUMMARY_FILE, SynthesizedDialogs
from ..models.errors import InputError, located
from .uploading import CARD_FILE, Contents

_SHARD_NAME = re.compile(rf"{DATASET_NAME}-train(-\d+-of-\d+)?\.parquet")
# Not after a word, a slash or a wildcard, where a slash continues a URL or a relative path.
_ABSOLUTE_PATH = re.compile(r"(?:(?<![\w/.*])|(?<=file://))(?P<top>(?:~|/[\w.-]+|[A-Za-z]:)[/\\])[\w./\\-]+")


def dataset_contents(folder: Path) -> Contents:
    # The card's pattern would load an earlier upload's shards along with the new ones.
    return Contents("dataset", partial(_export, folder), replaces=f"{ROWS_FOLDER}/*.parquet")


def _export(folder: Path, draft: Path, repo_id: str) -> None:
    # These two are copied, not written afresh, so that a licence or a description added to the card is kept.
    for name in (CARD_FILE, SUMMARY_FILE):
        with located(folder / name):
            _check_no_local_path((folder / name).read_text(encoding="utf-8", errors="replace"))
            copyfile(folder / name, draft / name)
    (draft / ROWS_FOLDER).mkdir(exist_ok=True)
    for file in (folder / ROWS_FOLDER).glob("*"):
        if _SHARD_NAME.fullmatch(file.name):
            copyfile(file, draft / ROWS_FOLDER / file.name)
    try:
        SynthesizedDialogs(draft)  # checks the format, and that every row is there
    except InputError as error:
        raise InputError(str(error).replace(str(draft), str(folder))) from None


def _check_no_local_path(text: str) -> None:
    for path in _ABSOLUTE_PATH.finditer(text):
        # A link within the Hub, such as /datasets/you/reviews, looks the same but starts at no folder here.
        if Path(path["top"]).expanduser().is_dir():
            raise InputError(f"remove the local path {path[0]} before publishing")
