"""What each process of a launch runs: some commands, while it notes the world's size and the dialogs that it read."""

import json
import os
import sys
from contextlib import redirect_stdout, suppress
from io import StringIO
from pathlib import Path

import torch

from modeling_rcrc.cli import main
from modeling_rcrc.models.reader import Reader

folder, notes, rank_dialogs = Path(sys.argv[1]), {}, Reader.rank_dialogs


def rank_and_note(reader, dialogs, **options):
    note["read"] += [dialog.id for dialog in dialogs]
    return rank_dialogs(reader, dialogs, **options)


Reader.rank_dialogs = rank_and_note
for name, words in json.loads((folder / "commands.json").read_text()).items():
    note = notes[name] = {"read": []}
    with suppress(SystemExit), redirect_stdout(printed := StringIO()):
        main(words)
    note |= {"printed": printed.getvalue(), "world_size": torch.distributed.get_world_size()}
(folder / f"rank-{os.environ['RANK']}.json").write_text(json.dumps(notes))
torch.distributed.destroy_process_group()
