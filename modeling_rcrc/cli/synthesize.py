"""`rcrc synthesize`: pre-tuning examples from community Q&A and reviews."""

import json
from pathlib import Path
from typing import Annotated

from rich.console import Console
from typer import Option

from ..data.corpus_reader import Columns
from ..data.synthesis_settings import SynthesisSettings
from . import corpus_options as options
from .corpus_options import DEFAULTS
from .display import print_summary
from .options import Json


def synthesize(
    qa: Annotated[Path, Option(help="File of community questions and answers.")],
    reviews: Annotated[Path, Option(help="File of reviews.")],
    output: Annotated[Path, Option(help="A new or empty folder to write to.")],
    strategy: options.Strategy = DEFAULTS.strategy,
    passes: options.Passes = DEFAULTS.passes,
    max_history: options.MaxHistory = DEFAULTS.max_history,
    max_words: options.MaxWords = DEFAULTS.max_words,
    seed: options.Seed = DEFAULTS.seed,
    across_category: options.AcrossCategory = DEFAULTS.across_category,
    exclude_product: options.ExcludeProduct = None,
    num_proc: options.NumProc = None,
    product_column: options.ProductColumn = None,
    review_column: options.ReviewColumn = None,
    qa_product_column: options.QaProductColumn = None,
    question_column: options.QuestionColumn = None,
    answer_column: options.AnswerColumn = None,
    skip_broken: options.SkipBroken = False,
    as_json: Json = False,
) -> None:
    """Make pre-tuning examples from community Q&A and reviews, as Parquet."""
    from ..data import synthesis

    settings = SynthesisSettings(
        strategy=strategy,
        passes=passes,
        max_history=max_history,
        max_words=max_words,
        seed=seed,
        across_category=across_category,
        exclude_products=exclude_product or (),
    )
    columns = Columns(
        product=product_column,
        review=review_column,
        qa_product=qa_product_column,
        question=question_column,
        answer=answer_column,
    )
    summary = synthesis.synthesize(
        qa=qa,
        reviews=reviews,
        output=output,
        settings=settings,
        columns=columns,
        skip_broken=skip_broken,
        num_proc=num_proc,
    )
    if as_json:
        print(json.dumps(summary))
    else:
        print_summary(summary, Console())
