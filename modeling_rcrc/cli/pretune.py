"""`rcrc pretune`: teach an encoder the task from community Q&A and reviews, with no labels."""

import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from accelerate import PartialState
from rich.console import Console
from typer import Context, Option

from ..data.corpus_reader import Columns, CorpusReader
from ..data.synthesis_settings import StrategyName, SynthesisSettings
from ..models.configuration_answer_chunk import AnswerChunkConfig
from ..models.dialog import Dialog
from ..models.errors import InputError
from ..training.presets import PRETUNING_PRESETS, find_preset
from . import corpus_options, options
from .corpus_options import DEFAULTS
from .display import print_scores, print_summary
from .pass_through import parse_settings


def pretune(
    context: Context,
    output: options.RunOutput,
    qa: Annotated[Path | None, Option(help="File of community questions and answers.")] = None,
    reviews: Annotated[Path | None, Option(help="File of reviews.")] = None,
    data: Annotated[Path | None, Option(help="A folder from `rcrc synthesize`, instead of the two files.")] = None,
    reviews_only: Annotated[bool, Option("--reviews-only", help="Only model the language of the reviews.")] = False,
    model: options.StartingModel = None,
    preset: Annotated[str, Option(help=f"One of: {', '.join(PRETUNING_PRESETS)}.")] = "default",
    mask_rate: Annotated[float, Option(min=0, max=1, help="The share of tokens to predict.")] = 0.15,
    strategy: Annotated[StrategyName | None, Option(help="As in `rcrc synthesize`; paper with --preset rcrc.")] = None,
    seed: corpus_options.Seed = DEFAULTS.seed,
    across_category: corpus_options.AcrossCategory = DEFAULTS.across_category,
    exclude_product: corpus_options.ExcludeProduct = None,
    product_column: corpus_options.ProductColumn = None,
    review_column: corpus_options.ReviewColumn = None,
    qa_product_column: corpus_options.QaProductColumn = None,
    question_column: corpus_options.QuestionColumn = None,
    answer_column: corpus_options.AnswerColumn = None,
    skip_broken: corpus_options.SkipBroken = False,
    as_json: options.Json = False,
) -> None:
    """Pre-tune a model for `rcrc train`. Other options set fields of its config or of TrainingArguments."""
    # These import datasets and Trainer, which the other commands do without.
    from ..data.synthesis import synthesize
    from ..data.synthesized import SynthesizedDialogs
    from ..training import pretuning
    from ..training.run_folder import RunFolder
    from ..training.settings import split_settings

    settings = parse_settings(context.args) | {"seed": seed}
    # Synthesis can take long, so what is wrong with the run is found first.
    recipe = find_preset(preset, PRETUNING_PRESETS)
    split_settings(settings, AnswerChunkConfig)
    RunFolder(output).check_free()
    if (strategy or across_category) and not qa:
        raise InputError("--strategy and --across-category say how to synthesize, so they need --qa with --reviews.")
    excluded = exclude_product or ()
    columns = Columns(
        product=product_column,
        review=review_column,
        qa_product=qa_product_column,
        question=question_column,
        answer=answer_column,
    )
    examples: Sequence[Dialog] | Sequence[str]
    if data and not (qa or reviews or reviews_only or excluded):
        examples = SynthesizedDialogs(data)
    elif reviews and reviews_only and not (qa or data):
        reader = CorpusReader(reviews, columns=columns, skip_broken=skip_broken)
        examples = [review.text for review in reader.reviews() if review.product not in excluded]
        left_out = "".join(f"; {count:,} {reason}" for reason, count in reader.left_out.items())
        print(f"Reviews: {len(examples):,} used{left_out}.", file=sys.stderr)
    elif qa and reviews and not (data or reviews_only):
        synthesis = SynthesisSettings(
            strategy=strategy or recipe.strategy, seed=seed, across_category=across_category, exclude_products=excluded
        )
        with TemporaryDirectory() as folder:
            made = Path(folder, "examples")
            summary = synthesize(
                qa=qa, reviews=reviews, output=made, settings=synthesis, columns=columns, skip_broken=skip_broken
            )
            examples = SynthesizedDialogs(made)
        print_summary(summary, Console(stderr=True))
    else:
        raise InputError("Give --qa with --reviews, or --reviews with --reviews-only, or --data alone.")

    with redirect_stdout(sys.stderr):  # Trainer prints its logs
        losses = pretuning.pretune(
            examples, output=output, model=model, preset=preset, mask_rate=mask_rate, settings=settings
        )
    if PartialState().is_main_process:
        print(
            f"Saved the model in {output}. It is not a finished reader, and its threshold and scores are not "
            f"calibrated. Next: rcrc train --model {output} --train FILE --dev FILE --output FOLDER",
            file=sys.stderr,
        )
        print_scores(losses, as_json=as_json)
