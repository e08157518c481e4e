"""Commands that take several files after one option, and hand unknown options on as settings."""

import json
from typing import Any

from typer.core import TyperCommand

from ..models.errors import InputError


class PassThroughCommand(TyperCommand):
    """Reads `--train a b` as `--train a --train b`, and leaves the options that it does not know in `context.args`."""

    allow_extra_args = True
    ignore_unknown_options = True

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        repeatable = {name for parameter in self.params if parameter.multiple for name in parameter.opts}
        spelt_out: list[str] = []
        option = None
        for word in args:
            if word.startswith("-"):
                option = word
            elif option in repeatable and spelt_out[-1] != option:
                spelt_out.append(option)
            spelt_out.append(word)
        return super().parse_args(ctx, spelt_out)


def parse_settings(words: list[str]) -> dict[str, Any]:
    """Read `--name value`, `--name=value` and a bare `--name`, which is true. Values are JSON, or else text."""
    settings: dict[str, Any] = {}
    name = None
    for word in words:
        if word.startswith("--"):
            name, equals, word = word[2:].partition("=")
            name = name.replace("-", "_")
            settings[name] = True
            if not equals:
                continue
        if name is None:
            raise InputError(f"{word!r} follows no option. Write settings as --name value.")
        try:
            settings[name] = json.loads({"True": "true", "False": "false", "None": "null"}.get(word, word))
        except ValueError:
            settings[name] = word
        name = None
    return settings
