"""A web service that keeps no dialogs: a client sends back the `history` that it got with the last answer.

REVIEWS=examples/reviews.csv uvicorn examples.stateless_service:service
"""

import os
from typing import Any

from fastapi import FastAPI, HTTPException
from pydantic import BaseModel

from modeling_rcrc import InputError, load_pipeline
from modeling_rcrc.serving.catalog import Catalog

qa = load_pipeline(os.environ.get("MODEL"))
catalog = Catalog.read(os.environ["REVIEWS"])
service = FastAPI()


class Question(BaseModel):
    product: str
    question: str
    history: list[tuple[str, dict[str, Any] | str]] = []


@service.post("/ask")
def ask(asked: Question) -> dict[str, Any]:
    try:
        answer = qa(question=asked.question, context=catalog.context(asked.product), history=asked.history)
    except InputError as error:
        raise HTTPException(422, str(error)) from None
    return {"answer": answer, "history": [*asked.history, (asked.question, answer)]}
