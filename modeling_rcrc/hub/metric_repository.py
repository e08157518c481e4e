"""A metric's folder as the Space that `evaluate.load` reads."""

from functools import partial
from pathlib import Path
from shutil import copyfile

from ..models.errors import InputError, located
from .uploading import CARD_FILE, Contents


def metric_contents(script: Path) -> Contents:
    # `evaluate` only downloads the script, so the Space runs nothing. The cards' front matter names the same SDK.
    return Contents("space", partial(_export, script), space_sdk="static")


def _export(script: Path, draft: Path, repo_id: str) -> None:
    if "." in repo_id:
        raise InputError(f"evaluate imports a metric by its id, so {repo_id} would not load. Choose one with no dot.")
    # `evaluate` asks for the script that has the Space's name.
    copyfile(script, draft / f"{repo_id.rpartition('/')[2]}.py")
    with located(script.with_name(CARD_FILE)):
        card = script.with_name(CARD_FILE).read_text(encoding="utf-8")
    (draft / CARD_FILE).write_text(card.replace(f"./metrics/{script.stem}", repo_id), encoding="utf-8")
