"""Upload a complete repository in one commit."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from huggingface_hub import HfApi
from transformers import PreTrainedModel

from ..models.errors import InputError
from ..models.modeling_base import DialogModel
from ..models.pipeline import ReaderPipeline
from ..models.processing_base import DialogProcessor
from .card import model_card


def export(model: PreTrainedModel, processor: DialogProcessor, folder: Path, repo_id: str) -> None:
    """Write all that a repository holds. It is written afresh, so nothing else from a training folder can slip in."""
    _check_publishable(model)
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    (folder / "README.md").write_text(model_card(model, repo_id), encoding="utf-8")


def publish(
    model: PreTrainedModel,
    processor: DialogProcessor,
    repo_id: str,
    *,
    private: bool | None = True,
    token: str | None = None,
    **commit_options: Any,
) -> Any:
    """Upload weights, config, tokenizer, code and card, and return the commit.

    Args:
        private: For a new repository. `None` leaves it to the Hub; one that exists keeps its visibility.
        **commit_options: Passed to `HfApi.upload_folder`, such as `commit_message` or `create_pr`.
    """
    _check_publishable(model)  # before a repository is made for it
    hub = HfApi(token=token)
    repo_id = hub.create_repo(repo_id, private=private, exist_ok=True).repo_id  # now with its owner's name
    with TemporaryDirectory() as folder:
        export(model, processor, Path(folder), repo_id)
        return hub.upload_folder(repo_id=repo_id, folder_path=folder, **commit_options)


def _check_publishable(model: PreTrainedModel) -> None:
    if not isinstance(model, DialogModel):
        raise InputError(f"A {type(model).__name__} is not a model of this package. Use its own push_to_hub.")


class ConversationalQAPipeline(ReaderPipeline):
    """The `conversational-qa` pipeline: the one that travels with a checkpoint, plus publishing."""

    def push_to_hub(self, repo_id: str, **options: Any) -> Any:
        """Upload a complete repository, which is private unless `private=False`."""
        return publish(self.model, self.reader.processor, repo_id, **options)
