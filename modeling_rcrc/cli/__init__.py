"""The `rcrc` command. Each module parses one command's options, calls the library and prints."""

import sys

import typer

from ..models.errors import InputError
from .ask import ask
from .calibrate import calibrate
from .chat import chat
from .display import printable
from .evaluate import evaluate
from .page import serve
from .pass_through import PassThroughCommand
from .pretune import pretune
from .publish import publish
from .report import report
from .score import score
from .synthesize import synthesize
from .train import train

app = typer.Typer(
    help="Conversational question answering over reviews and long documents.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (ask, chat, evaluate, score, report, synthesize, calibrate, publish):
    app.command()(command)
app.command("app")(serve)
for trainer in (train, pretune):
    app.command(cls=PassThroughCommand)(trainer)


def main(argv: list[str] | None = None) -> None:
    """Run a command. What the user can fix is reported in one line; transformers raises `OSError` for those."""
    try:
        app(argv, prog_name="rcrc")
    except (InputError, OSError) as error:
        print(f"error: {printable(' '.join(str(error).split()))}", file=sys.stderr)
        sys.exit(1)
