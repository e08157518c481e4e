import io
import json
from types import SimpleNamespace

import pytest

from modeling_rcrc.cli import main
from modeling_rcrc.data.dialogs import write_dialogs
from tests.tiny import DIALOGS, REVIEW


@pytest.fixture
def rcrc(capsys, monkeypatch):
    """Run a command in this process. Any exception but an exit would be a traceback, and fails the test."""

    def run(*words, stdin="", status=0):
        capsys.readouterr()
        monkeypatch.setattr("sys.stdin", io.StringIO(stdin))
        with pytest.raises(SystemExit) as exit_:
            main([str(word) for word in words])
        out, err = capsys.readouterr()
        assert exit_.value.code == status, err
        records = [json.loads(line) for line in out.splitlines()] if "--json" in words else None
        return SimpleNamespace(out=out, err=err, records=records, last_error=err.rstrip().rpartition("\n")[2])

    return run


@pytest.fixture
def review(tmp_path):
    (tmp_path / "review.txt").write_text(REVIEW)
    return tmp_path / "review.txt"


@pytest.fixture
def labels(tmp_path):
    write_dialogs(tmp_path / "labels.jsonl", DIALOGS)
    return tmp_path / "labels.jsonl"
