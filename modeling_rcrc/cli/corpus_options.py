"""Options of the commands that read reviews or synthesize pre-tuning data."""

from typing import Annotated

from typer import Option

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
