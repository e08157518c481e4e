"""The entry point of the pre-tuning data set. `datasets` no longer runs scripts, so import the builder and call it:

builder = PretuningBuilder(qa="qa.jsonl", reviews="reviews.csv", settings=SynthesisSettings(strategy="paper"))
builder.download_and_prepare()
rows = builder.as_dataset(split="train")
"""

from modeling_rcrc.data.builder import PretuningBuilder
from modeling_rcrc.data.synthesis_settings import SynthesisSettings

__all__ = ["PretuningBuilder", "SynthesisSettings"]
