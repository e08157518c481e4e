"""Answer quality over 1, 100 and 1,000 reviews, beside Haystack. A repeated command goes on where it stopped.

    python benchmarks/many_reviews.py DATA OUTPUT [--split dev] [--haystack PYTHON]

PYTHON is that of an environment with haystack-ai and transformers-haystack.
"""

import argparse
import statistics
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from experiment import once
from laps import Side, race
from review_cases import Case, rc2_cases, subjqa_cases
from review_text import stands_alone

from modeling_rcrc import ConversationalQAPipeline, ReviewIndex, Turn, load_pipeline
from modeling_rcrc.scoring import turn_f1
from modeling_rcrc.training.presets import SQUAD_READER

SIZES = (1, 100, 1000)

# For each turn: the answer, and the place, start and end of each passage read.
Results = list[list[dict[str, Any]]]


class RecordingIndex(ReviewIndex):
    def search(self, *args: Any) -> Any:
        self.found = super().search(*args)
        return self.found


def ours(qa: ConversationalQAPipeline, cases: Sequence[Case]) -> Results:
    results = []
    for case in cases:
        index = RecordingIndex(case.reviews)
        chat = qa.conversation(index)
        results.append([])
        for turn in case.turns:
            answer = chat.ask(turn.question)["answer"]
            read = [(place, start, end) for place, (start, end, _) in index.found.items()]
            results[-1].append({"answer": answer, "read": read})
    return results


def haystack(python: str, cases: Sequence[Case]) -> Results:
    given = {"model": SQUAD_READER, "cases": [case.as_asked() for case in cases]}
    laps = iter(race({"": Side("speed_peers.py", "haystack", given, python)})[""])
    return [
        [{"answer": lap["answers"][0], "read": lap["read"]} for lap in islice(laps, len(case.turns))] for case in cases
    ]


def print_row(name: str, system: str, cases: Sequence[Case], results: Results) -> None:
    rows = [
        (turn, result, case.gold, turn_f1("coqa", turn, result["answer"] or None), place)
        for case, answers in zip(cases, results, strict=True)
        for place, (turn, result) in enumerate(zip(case.turns, answers, strict=True))
    ]
    cells = [
        f"{statistics.median(len(case.reviews) for case in cases):.0f}",
        _percent(_was_read(turn, gold, result["read"]) for turn, result, gold, *_ in rows if turn.kind != "unknown"),
        _percent(f1 for turn, _, _, f1, _ in rows if turn.kind != "unknown"),
        _percent(
            f1 for turn, _, _, f1, place in rows if place and turn.kind != "unknown" and not stands_alone(turn.question)
        ),
        _percent(f1 for turn, _, _, f1, _ in rows if turn.kind == "unknown"),
    ]
    print(f"| {name} | {system} | {' | '.join(cells)} |", flush=True)


def _was_read(turn: Turn, gold: int, read: list[tuple[int, int, int]]) -> bool:
    return any(place == gold and start < turn.end and turn.start < end for place, start, end in read)


def _percent(values: Iterable[float]) -> str:
    values = list(values)
    return f"{100 * statistics.mean(map(float, values)):.1f} ({len(values)})" if values else ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--haystack", metavar="PYTHON")
    parser.add_argument("--model")
    args = parser.parse_args()
    output = args.output / f"{args.split}-{Path(args.model or 'default').name}"

    qa = load_pipeline(args.model, backend="torch")
    print("| questions | system | reviews | recall | answerable F1 | follow-up F1 | abstention |")
    print("|---|---|---|---|---|---|---|")
    for size in SIZES:
        sets = subjqa_cases(args.data, args.split, size) | {"(RC)2": rc2_cases(args.data, args.split, size)}
        results = {name: once(output / f"{name}-{size}.json", partial(ours, qa, cases)) for name, cases in sets.items()}
        for name, cases in sets.items():
            print_row(name, "ReviewIndex", cases, results[name])
    # Haystack is slow, so it takes every second case of the largest size.
    for name, cases in sets.items() if args.haystack else ():
        theirs = once(output / f"{name}-haystack.json", partial(haystack, args.haystack, cases[::2]))
        print_row(name, "ReviewIndex", cases[::2], results[name][::2])
        print_row(name, "Haystack", cases[::2], theirs)


if __name__ == "__main__":
    main()
