"""Options of the commands that read reviews or synthesize pre-tuning data."""

from typing import Annotated

from typer import Option

from ..data.synthesis_settings import StrategyName, SynthesisSettings

_LAYOUT = "File layout"

ProductColumn = Annotated[str | None, Option(help="Column of product ids.", rich_help_panel=_LAYOUT)]
ReviewColumn = Annotated[str | None, Option(help="Column of review texts.", rich_help_panel=_LAYOUT)]
IdColumn = Annotated[str | None, Option(help="Column of review ids.", rich_help_panel=_LAYOUT)]
QaProductColumn = Annotated[
    str | None, Option(help="Column of product ids in the Q&A file, if it differs.", rich_help_panel=_LAYOUT)
]
QuestionColumn = Annotated[str | None, Option(help="Column of questions.", rich_help_panel=_LAYOUT)]
AnswerColumn = Annotated[str | None, Option(help="Column of answers.", rich_help_panel=_LAYOUT)]
SkipBroken = Annotated[
    bool, Option("--skip-broken", help="Count broken lines and go on, instead of stopping.", rich_help_panel=_LAYOUT)
]

_SYNTHESIS = "Synthesis"
# A command takes its defaults from here: `passes: Passes = DEFAULTS.passes`.
DEFAULTS = SynthesisSettings()

Strategy = Annotated[
    StrategyName,
    Option(help="paper: Algorithm 1. mined: also ask about the reviews' own opinions.", rich_help_panel=_SYNTHESIS),
]
Passes = Annotated[int, Option(help="Rows to make for each Q&A pair.", rich_help_panel=_SYNTHESIS)]
MaxHistory = Annotated[int, Option(help="The most turns before a question.", rich_help_panel=_SYNTHESIS)]
MaxWords = Annotated[int, Option(help="The most words in a document.", rich_help_panel=_SYNTHESIS)]
Seed = Annotated[int, Option(help="The same seed gives the same result.", rich_help_panel=_SYNTHESIS)]
AcrossCategory = Annotated[
    bool, Option("--across-category", help="Pair questions with reviews of any product.", rich_help_panel=_SYNTHESIS)
]
ExcludeProduct = Annotated[
    list[str] | None, Option(help="A product id to keep out. Repeat it for more.", rich_help_panel=_SYNTHESIS)
]
NumProc = Annotated[
    int | None, Option(help="Processes to use. By default, one for each core, up to four.", rich_help_panel=_SYNTHESIS)
]
