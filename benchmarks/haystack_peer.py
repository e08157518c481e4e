"""Haystack's BM25 retriever and extractive reader, at their defaults. `many_reviews.py` runs this."""

import json
import os
import sys
import time

os.environ["HAYSTACK_TELEMETRY_ENABLED"] = "False"

from haystack import Document
from haystack.components.retrievers.in_memory import InMemoryBM25Retriever
from haystack.document_stores.in_memory import InMemoryDocumentStore
from haystack_integrations.components.readers.transformers import TransformersExtractiveReader

reader = TransformersExtractiveReader(sys.argv[1])
reader.warm_up()
results = []
for case in json.load(sys.stdin):
    store = InMemoryDocumentStore()
    documents = [Document(id=str(place), content=text) for place, text in enumerate(case["reviews"])]
    store.write_documents(documents)
    retriever = InMemoryBM25Retriever(store)
    results.append([])
    for question in case["questions"]:
        started = time.perf_counter()
        found = retriever.run(query=question)["documents"]
        answers = reader.run(query=question, documents=found)["answers"]
        best = max(answers, key=lambda answer: answer.score).data if answers else None
        read = [(int(document.id), 0, len(document.content)) for document in found]
        results[-1].append({"answer": best or "", "read": read, "seconds": time.perf_counter() - started})
    store.delete_documents([document.id for document in documents])  # stores keep their documents in a global
json.dump(results, sys.stdout)
