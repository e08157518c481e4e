"""Time indexing, and turns over 100 to 100,000 reviews, which are put together from SubjQA's sentences.

python benchmarks/index_speed.py DATA
"""

import argparse
import statistics
import time
from pathlib import Path
from random import Random

from review_cases import review_pool

from modeling_rcrc import ReviewIndex, load_dialogs, load_pipeline
from modeling_rcrc.models.text import sentence_spans


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    qa, rng = load_pipeline(backend="torch"), Random(0)
    sentences = [text[start:end] for text in review_pool(data, "electronics") for start, end in sentence_spans(text)]
    dialogs = load_dialogs(data / "rc2/laptop/test.json")[:12]

    print("| reviews | words in a review | seconds to index | seconds a turn: median | most |\n|---|---|---|---|---|")
    for size in (100, 10_000, 100_000):
        reviews = [" ".join(rng.choices(sentences, k=rng.randint(2, 14))) for _ in range(size)]
        started = time.perf_counter()
        index = ReviewIndex(reviews)
        indexing, turns = time.perf_counter() - started, []
        for dialog in dialogs:
            chat = qa.conversation(index)
            for turn in dialog.turns:
                started = time.perf_counter()
                chat.ask(turn.question)
                turns.append(time.perf_counter() - started)
        words = statistics.mean(len(review.split()) for review in reviews)
        print(f"| {size:,} | {words:.0f} | {indexing:.2f} | {statistics.median(turns):.2f} | {max(turns):.2f} |")


if __name__ == "__main__":
    main()
