"""The page as a Hugging Face Space. The Space's variables MODEL and REVIEWS name the model and the file."""

import os

from modeling_rcrc import load_pipeline
from modeling_rcrc.serving.app import Page
from modeling_rcrc.serving.catalog import Catalog
from modeling_rcrc.serving.visit import Site

site = Site(load_pipeline(os.environ.get("MODEL")), Catalog.read(os.environ.get("REVIEWS", "reviews.csv")))
# A Space sets this variable to the address that it needs.
Page(site).launch(host=os.environ.get("GRADIO_SERVER_NAME", "127.0.0.1"))
