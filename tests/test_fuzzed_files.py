"""Whatever a file's bytes, each reader returns what it read or raises a one-line `InputError`."""

import json
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from modeling_rcrc import InputError, load_dialogs
from modeling_rcrc.data.corpus_reader import CorpusReader
from modeling_rcrc.models.word_vectors import read_glove
from modeling_rcrc.scoring import read_predictions

DIALOG = {"document": "The fan is loud.", "turns": [{"question": "fan?", "answer": "loud", "start": 11}]}
THREAD = {"asin": "A", "questions": [{"questionText": "Loud?", "answers": [{"answerText": "Yes."}]}]}
QUAC = {"qid": ["d_q#0"], "best_span_str": ["loud"], "yesno": ["x"], "followup": ["m"]}


def read_pairs(path):
    return list(CorpusReader(path).pairs())


READERS = {
    "dialogs.jsonl": (load_dialogs, json.dumps(DIALOG)),
    "coqa.json": (partial(read_predictions, style="coqa"), '[{"id": "d", "turn_id": 1, "answer": "loud"}]'),
    "quac.jsonl": (partial(read_predictions, style="quac"), json.dumps(QUAC)),
    "pairs.csv": (read_pairs, 'asin,question,answer\nA,"Loud, is it?",Yes\n'),
    "pairs.json": (read_pairs, repr(THREAD)),
    "threads.json": (read_pairs, json.dumps([THREAD])),
    "glove.txt": (partial(read_glove, limit=9), "fan 0.5 -1\nloud 1e3 2\n"),
}
PIECES = [b"", b"null", b"[]", b"{}", b'"', b"\n", b",", b"-1", b"1e999", b"\\ud83d", b"\x00", b"[" * 5000, b"9" * 5000]


@pytest.mark.parametrize("name", READERS)
def test_a_damaged_file(tmp_path, name):
    read, text = READERS[name]
    path, clean = tmp_path / name, text.encode()
    path.write_bytes(clean)
    assert read(path)

    @given(st.integers(0, len(clean)), st.integers(0, 12), st.sampled_from(PIECES) | st.binary(max_size=3))
    def check(place, cut, piece):
        path.write_bytes(clean[:place] + piece + clean[place + cut :])
        try:
            read(path)
        except InputError as error:
            assert len(str(error).splitlines()) == 1  # noqa: PT017

    check()


@pytest.mark.parametrize(
    "text", ["[" * 100_000, '{"a": ' * 100_000, "-" * 100_000 + "1", "{'a': " + "-" * 5000 + "1}"], ids=len
)
def test_endless_nesting_in_a_corpus(tmp_path, text):
    (tmp_path / "pairs.json").write_text(text)
    with pytest.raises(InputError):
        read_pairs(tmp_path / "pairs.json")
