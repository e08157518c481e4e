"""Write a repository's files afresh, then upload them or only show them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

from huggingface_hub import HfApi
from huggingface_hub.errors import BadRequestError, HfHubHTTPError, HFValidationError
from huggingface_hub.utils import httpx, validate_repo_id

from ..models.errors import InputError

CARD_FILE = "README.md"

_ADVICE = {
    401: "the Hub got no valid token. Run `hf auth login`, or set HF_TOKEN.",
    403: "your token may not write there. Check the owner's name, and that the token has write access.",
}


@dataclass(frozen=True)
class Contents:
    """What a repository is to hold.

    Attributes:
        write: Given a folder and the repository's id, writes the files, or raises `InputError`.
        replaces: A pattern for the files of an earlier upload that must not stay beside the new ones.
    """

    repo_type: Literal["model", "dataset", "space"]
    write: Callable[[Path, str], None]
    replaces: str | None = None
    space_sdk: str | None = None


@contextmanager
def drafted(contents: Contents, repo_id: str) -> Iterator[Path]:
    """Yield a temporary folder with exactly the files to upload. Nothing is sent."""
    try:
        validate_repo_id(repo_id)
    except HFValidationError as error:
        raise InputError(str(error)) from None
    with TemporaryDirectory() as draft:
        contents.write(Path(draft), repo_id)
        yield Path(draft)


def upload(
    contents: Contents, repo_id: str, *, private: bool | None = True, token: str | None = None, **commit_options: Any
) -> Any:
    """Make the repository if it is new, upload `contents`, and return the commit.

    Args:
        private: For a new repository. `None` leaves it to the Hub; one that exists keeps its visibility.
        **commit_options: Passed to `HfApi.upload_folder`, such as `commit_message` or `create_pr`.
    """
    hub = HfApi(token=token)
    # The draft comes first, so that what is refused leaves no empty repository behind.
    with drafted(contents, repo_id) as draft, _hub_errors_explained(repo_id):
        full_id = hub.create_repo(
            repo_id, repo_type=contents.repo_type, space_sdk=contents.space_sdk, private=private, exist_ok=True
        ).repo_id
        if full_id != repo_id:  # the Hub has added the owner's name, which the card needs
            contents.write(draft, full_id)
        commit_options.setdefault("delete_patterns", contents.replaces)
        return hub.upload_folder(repo_id=full_id, repo_type=contents.repo_type, folder_path=draft, **commit_options)


@contextmanager
def _hub_errors_explained(repo_id: str) -> Iterator[None]:
    def failure(reason: str) -> InputError:
        return InputError(f"Cannot publish {repo_id}: {' '.join(reason.split())}")

    try:
        yield
    except HfHubHTTPError as error:
        status = error.response.status_code
        answer = f"the Hub answered {status}: {error.server_message or error.response.reason_phrase}"
        raise failure(_ADVICE.get(status, answer)) from error
    except (httpx.TransportError, ConnectionError) as error:
        raise failure(f"the Hub cannot be reached ({error}). Check the network and HF_ENDPOINT.") from error
    except ValueError as error:
        if isinstance(error.__cause__, BadRequestError):  # how the client reports a card that the Hub rejects
            raise failure(str(error)) from error
        raise
