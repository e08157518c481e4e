"""`rcrc publish`: upload a model with its card."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from typer import Argument, Option

from ..hub.publishing import export
from ..serving.loading import load_pipeline
from .display import printable


def publish(
    folder: Annotated[Path, Argument(exists=True, file_okay=False, help="A trained model.")],
    repo_id: Annotated[str, Argument(help="Such as you/laptop-reviews.")],
    public: Annotated[bool, Option("--public", help="Make a new repository public, not private.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Show the files and the card, and upload nothing.")] = False,
) -> None:
    """Upload weights, config, tokenizer, code and a model card to the Hugging Face Hub."""
    pipeline = load_pipeline(folder, device="cpu")
    if not dry_run:
        print(pipeline.push_to_hub(repo_id, private=not public))
        return
    with TemporaryDirectory() as draft:
        export(pipeline.model, pipeline.reader.processor, Path(draft), repo_id)
        print(f"Would upload to {printable(repo_id)} ({'public' if public else 'private'}, if it is new):")
        for file in sorted(Path(draft).iterdir()):
            print(f"{file.stat().st_size:>14,}  {file.name}")
        print("", *map(printable, Path(draft, "README.md").read_text(encoding="utf-8").splitlines()), sep="\n")
