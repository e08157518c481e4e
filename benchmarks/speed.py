"""Race this package against its peers, on the same inputs and cores. A repeated command goes on where it stopped.

    python benchmarks/speed.py DATA OUTPUT --peers PYTHON --haystack PYTHON [--races NAME...]

--peers is an environment with transformers 4.57, torch, onnx and onnxruntime; --haystack is one with haystack-ai and
transformers-haystack. A speed-up is the median, over the laps, of the other side's time over this side's.
"""

import argparse
import statistics
import sys
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from experiment import once
from laps import Lap, Side, race
from review_cases import rc2_cases
from transformers.utils.hub import cached_files

from modeling_rcrc import Dialog, Turn, load_dialogs
from modeling_rcrc.scoring import turn_f1
from modeling_rcrc.training.presets import SQUAD_READER

BERT = "google-bert/bert-base-uncased"
# The size of the default model's base, with the language-model head that it lacks.
DISTILBERT = "distilbert/distilbert-base-uncased"
OUR_WAYS = {"int8": {}, "fast": {"mode": "fast"}, "torch": {"backend": "torch"}}


class Race(NamedTuple):
    """
    Attributes:
        turns: What the sides' answers are scored against, in order.
        warm_up: How many laps are left out of the times.
        items: What a lap's time is divided by, where that is not its number of answers.
    """

    sides: Mapping[str, Side]
    turns: Sequence[Turn] = ()
    warm_up: int = 0
    items: int = 1


@dataclass
class Races:
    data: Path
    output: Path
    peers: str
    haystack: str

    def batch(self) -> Race:
        return self._answering(self._rc2("test"), laps=15, batched=True)

    def turn_by_turn(self) -> Race:
        return self._answering(self._rc2("test")[::15], laps=7, batched=False, ways=tuple(OUR_WAYS))

    def flow_turn(self) -> Race:
        dialogs, model = self._quac()[:7], self.output / "flow-on-bert"
        if not model.exists():
            made = {"encoder": BERT, "dialogs": _records(dialogs), "output": str(model)}
            race({"": Side("speed_ours.py", "save_flow_model", made)})
        follow_ups = [_records([replace(dialog, turns=dialog.turns[1:])]) for dialog in dialogs]
        ours = {"dialogs": _records(dialogs), "model": str(model)}
        sides = {name: Side("speed_ours.py", "follow_up", ours | {"backend": name}) for name in ("int8", "torch")}
        return Race({"ONNX Runtime int8": self._onnx(BERT, slices=follow_ups, batched=False), **sides})

    def many_reviews(self) -> Race:
        cases = rc2_cases(self.data, "test", 1000)[::10]
        asked = {"cases": [case.as_asked() for case in cases]}
        peer = Side("speed_peers.py", "haystack", {"model": SQUAD_READER, **asked}, self.haystack)
        sides = {"Haystack": peer, "int8": Side("speed_ours.py", "search", asked)}
        return Race(sides, [turn for case in cases for turn in case.turns], warm_up=1)

    def fine_tuning(self) -> Race:
        return self._training(SQUAD_READER, pretuning=False)

    def pre_tuning(self) -> Race:
        return self._training(DISTILBERT, pretuning=True)

    def flow_training(self) -> Race:
        given = {"source": SQUAD_READER, "dialogs": _records(load_dialogs(self.data / "quac/train_5pct.json")[:9])}
        sides = {"floor": "flow_floor", "RcrcTrainer": "flow"}
        return Race({name: Side("speed_training.py", side, given) for name, side in sides.items()}, warm_up=3, items=3)

    def scoring(self) -> Race:
        files = {"gold": "quac/val_v0.2.json", "predictions": "predictions/quac_val_marcqap_base.jsonl"}
        given = {name: str(self.data / file) for name, file in files.items()} | {"repeats": 7}
        return Race(
            {"json": Side("speed_peers.py", "parse_json", given), "ours": Side("speed_ours.py", "score", given)}
        )

    def cold_start(self) -> Race:
        load = "import transformers as t\nfor c in t.AutoModelForQuestionAnswering, t.AutoTokenizer:"
        review = Path(__file__).parents[1] / "examples/review.txt"
        commands = {
            "transformers": ["-c", f"{load} c.from_pretrained('{SQUAD_READER}')"],
            "transformers, offline": ["-c", f"{load} c.from_pretrained('{SQUAD_READER}', local_files_only=True)"],
            "rcrc ask": ["-m", "modeling_rcrc.cli", "ask", str(review), "-q", "How is the screen?"],
        }
        sides = {
            name: Side("speed_peers.py", "cold_process", {"command": [sys.executable, *words], "repeats": 4})
            for name, words in commands.items()
        }
        return Race(sides, warm_up=1)

    def _answering(
        self, dialogs: list[Dialog], *, laps: int, batched: bool, ways: Sequence[str] = ("int8", "fast")
    ) -> Race:
        slices = [dialogs[first::laps] for first in range(laps)]
        given = {"slices": list(map(_records, slices)), "batched": batched}
        pipeline = Side(
            "speed_peers.py", "transformers_pipeline", {"model": _folder(SQUAD_READER), **given}, self.peers
        )
        sides = {"transformers 4.57": pipeline, "ONNX Runtime int8": self._onnx(SQUAD_READER, **given)}
        sides |= {name: Side("speed_ours.py", "answer", given | OUR_WAYS[name]) for name in ways}
        return Race(sides, [turn for each in slices for dialog in each for turn in dialog.turns])

    def _onnx(self, model: str, **given: Any) -> Side:
        graph, folder = self.output / f"{Path(model).name}.onnx", _folder(model)
        if not graph.exists():
            race({"": Side("speed_peers.py", "export_onnx", {"model": folder, "output": str(graph)}, self.peers)})
        return Side("speed_peers.py", "onnx_int8", {"model": folder, "graph": str(graph), **given}, self.peers)

    def _training(self, source: str, *, pretuning: bool) -> Race:
        given = {"source": source, "dialogs": _records(self._rc2("train")), "pretuning": pretuning, "steps": 4}
        paddings = {"stock, padded to 256": "max_length", "stock, padded per batch": "longest", "ours": None}
        sides = {name: Side("speed_training.py", "chunk", given | {"padding": way}) for name, way in paddings.items()}
        return Race(sides, warm_up=1, items=16)

    def _rc2(self, split: str) -> list[Dialog]:
        return [
            each for domain in ("laptop", "rest") for each in load_dialogs(self.data / f"rc2/{domain}/{split}.json")
        ]

    def _quac(self) -> list[Dialog]:
        return load_dialogs(self.data / "quac/val_v0.2.json")[::80]


def _folder(model: str) -> str:
    """Downloaded here, so that the peers' older client needs no network."""
    files = ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]
    return str(Path(cached_files(model, files)[0]).parent)


def _records(dialogs: Sequence[Dialog]) -> list[dict[str, Any]]:
    return [{"document": dialog.document, "turns": list(map(asdict, dialog.turns))} for dialog in dialogs]


def print_race(name: str, plan: Race, laps: Mapping[str, list[Lap]]) -> None:
    times = {side: [each["seconds"] for each in own[plan.warm_up :]] for side, own in laps.items()}
    answers = {side: [text for each in own for text in each.get("answers", ())] for side, own in laps.items()}
    print(
        f"\n{name}\n\n| side | ms each | " + "".join(f"speed-up on {side} | " for side in laps) + "peak GB | quality |"
    )
    print("|---" * (len(laps) + 4) + "|")
    for side, own in laps.items():
        each = statistics.median(
            lap["seconds"] / len(lap.get("answers", range(plan.items))) for lap in own[plan.warm_up :]
        )
        ratios = (statistics.median(a / b for a, b in zip(other, times[side], strict=True)) for other in times.values())
        quality = []
        if plan.turns:
            f1s = [turn_f1("coqa", turn, text or None) for turn, text in zip(plan.turns, answers[side], strict=True)]
            quality.append(f"F1 {100 * statistics.mean(f1s):.2f} on {len(f1s)} turns")
            if side in OUR_WAYS and "torch" in answers:
                differ = statistics.mean(a != b for a, b in zip(answers[side], answers["torch"], strict=True))
                quality.append(f"{differ:.1%} differ from torch")
        if "loss" in own[0]:
            quality.append(f"mean loss {statistics.mean(lap['loss'] for lap in own):.2f}")
        cells = [side, f"{1000 * each:.1f}", *(f"{ratio:.2f}" for ratio in ratios), f"{own[-1]['peak_gb']:.2f}"]
        print(f"| {' | '.join(cells)} | {', '.join(quality)} |", flush=True)


def main() -> None:
    names = [name for name in vars(Races) if not name.startswith("_")]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--peers", metavar="PYTHON", required=True)
    parser.add_argument("--haystack", metavar="PYTHON", required=True)
    parser.add_argument("--races", nargs="+", choices=names, default=names)
    args = parser.parse_args()
    args.output.mkdir(parents=True, exist_ok=True)
    races = Races(args.data, args.output, args.peers, args.haystack)
    for name in args.races:
        plan = getattr(races, name)()
        print_race(name, plan, once(args.output / f"{name}.json", partial(race, plan.sides)))


if __name__ == "__main__":
    main()
