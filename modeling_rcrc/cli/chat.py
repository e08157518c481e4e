"""`rcrc chat`: a dialog at the terminal."""

from collections.abc import Iterator

from rich.console import Console
from rich.text import Text

from ..data.corpus import Columns, read_documents
from ..models.errors import InputError
from ..serving.loading import load_pipeline
from . import corpus_options, options
from .display import print_answer, printable


def chat(
    file: options.DocumentFile,
    product: options.Product = None,
    model: options.Model = None,
    top_k: options.TopK = 1,
    min_score: options.MinScore = 0.0,
    backend: options.BackendName = "torch",
    device: options.Device = None,
    product_column: corpus_options.ProductColumn = None,
    review_column: corpus_options.ReviewColumn = None,
    id_column: corpus_options.IdColumn = None,
    skip_broken: corpus_options.SkipBroken = False,
    as_json: options.Json = False,
) -> None:
    """Ask questions one after another, and see each answer highlighted in its sentence."""
    columns = Columns(product=product_column, review=review_column, review_id=id_column)
    documents = read_documents(file, product=product, columns=columns, skip_broken=skip_broken)
    pipeline = load_pipeline(model, backend=backend, device=device)
    conversation = pipeline.conversation(documents, top_k=top_k, min_score=min_score)
    prompts = Console(stderr=True)
    prompts.print(Text("Ask a question. /reset starts a new dialog; /quit or Ctrl-D leaves.", "dim"))
    try:
        for line in _lines(prompts):
            if line == "/reset":
                conversation.reset()
                continue
            try:
                print_answer(conversation.ask(line), documents, as_json=as_json)
            except InputError as error:
                prompts.print(Text(printable(str(error)), "red"))
    except (EOFError, KeyboardInterrupt):
        prompts.print()


def _lines(prompts: Console) -> Iterator[str]:
    while (line := prompts.input("[cyan]> [/]").strip()) != "/quit":
        if line:
            yield line
