"""llamaindex_notes.py FOLDER STATE WORKERS: chunks Markdown notes with an IngestionPipeline, and prints how many chunks."""

import os
import sys
from pathlib import Path

import llama_index.core
from llama_index.core import SimpleDirectoryReader
from llama_index.core.ingestion import DocstoreStrategy, IngestionPipeline
from llama_index.core.node_parser import SentenceSplitter
from llama_index.core.storage.docstore import SimpleDocumentStore

# A worker would try to download the tokeniser that the package already has.
os.environ["TIKTOKEN_CACHE_DIR"] = str(Path(llama_index.core.__file__).parent / "_static" / "tiktoken_cache")

if __name__ == "__main__":
    folder, state, workers = sys.argv[1], sys.argv[2], int(sys.argv[3])
    pipeline = IngestionPipeline(
        transformations=[SentenceSplitter(chunk_size=512, chunk_overlap=0)],
        docstore=SimpleDocumentStore(),
        docstore_strategy=DocstoreStrategy.DUPLICATES_ONLY,
    )
    documents = SimpleDirectoryReader(folder, filename_as_id=True).load_data(num_workers=workers)
    nodes = pipeline.run(documents=documents, num_workers=workers)
    pipeline.docstore.add_documents(nodes)
    pipeline.persist(state)
    print(len(nodes))
