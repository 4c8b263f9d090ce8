"""llamaindex_chunks.py FOLDER STATE: reads and chunks a folder with an IngestionPipeline, and keeps its state."""

import json
import sys
from pathlib import Path

from llama_index.core import SimpleDirectoryReader
from llama_index.core.ingestion import DocstoreStrategy, IngestionPipeline
from llama_index.core.node_parser import SentenceSplitter
from llama_index.core.storage.docstore import SimpleDocumentStore

folder, state = sys.argv[1], Path(sys.argv[2])
pipeline = IngestionPipeline(
    transformations=[SentenceSplitter(chunk_size=512, chunk_overlap=0)],
    docstore=SimpleDocumentStore(),
    docstore_strategy=DocstoreStrategy.DUPLICATES_ONLY,
)
if state.exists():
    pipeline.load(str(state))
documents = SimpleDirectoryReader(folder, filename_as_id=True).load_data()
for document in documents:
    # One PDF yields lone surrogates, on which the pipeline would stop.
    document.set_content(document.text.encode(errors="replace").decode())
nodes = pipeline.run(documents=documents)
pipeline.persist(str(state))

(state / "chunks").mkdir(exist_ok=True)
for node in nodes:
    with open(state / "chunks" / node.metadata["file_name"], "a") as chunks:
        print(json.dumps(node.text), file=chunks)
