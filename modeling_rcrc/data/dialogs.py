"""Load labelled dialogs from files, official data sets and `datasets`, and save them."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..models.dialog import Dialog
from ..models.errors import InputError
from ..scoring.json_files import Record, located, read_records, write_json_lines
from .dialog_layouts import translate, unwrap
from .dialog_records import dialog_from_record, dialog_to_record


def load_dialogs(source: str | Path | Iterable[Dialog | Record], split: str | None = None) -> list[Dialog]:
    if not isinstance(source, str | Path):
        return as_dialogs(source)
    with located(source):
        return as_dialogs(read_records(Path(source)))


def as_dialogs(items: Iterable[Dialog | Record]) -> list[Dialog]:
    """Return dialogs as they are, and read anything else, such as the rows of a `Dataset`, by its layout."""
    dialogs: list[Dialog] = []
    for item in unwrap(list(items)):
        if isinstance(item, Dialog):
            dialogs.append(item)
            continue
        with located(_name(item, len(dialogs) + 1)):
            records = translate(item)
        for record in records:
            with located(_name(record, len(dialogs) + 1)):
                dialogs.append(dialog_from_record(record, len(dialogs) + 1))
    if not dialogs:
        raise InputError("there are no dialogs")
    return dialogs


def write_dialogs(path: str | Path, dialogs: Iterable[Dialog]) -> None:
    """Write JSON Lines that `load_dialogs` reads back unchanged. The file appears whole or not at all."""
    write_json_lines(Path(path), (dialog_to_record(dialog, number) for number, dialog in enumerate(dialogs, start=1)))


def _name(record: Any, number: int) -> str:
    has_id = isinstance(record, dict) and record.get("id") is not None
    return f"dialog {number} (id {record['id']!r})" if has_id else f"dialog {number}"
