"""cocoindex_notes.py FOLDER STATE: chunks Markdown notes in a memoised CocoIndex app, which runs them concurrently."""

import json
import os
import sys
from pathlib import Path

folder, state = Path(sys.argv[1]), Path(sys.argv[2])
os.environ.update(COCOINDEX_DB=str(state / "db"), COCOINDEX_DISABLE_USAGE_TRACKING="1")

import cocoindex as coco
from cocoindex.connectors import localfs
from cocoindex.ops.text import RecursiveSplitter

splitter = RecursiveSplitter()


@coco.fn(memo=True)
def chunk_file(file):
    path = file.file_path.resolve()
    chunks = splitter.split(path.read_text(), 2000, language="markdown")
    lines = "".join(json.dumps(chunk.text) + "\n" for chunk in chunks)
    localfs.declare_file(state / "chunks" / path.name, lines, create_parent_dirs=True)


@coco.fn
async def whole_folder():
    await coco.mount_each(chunk_file, localfs.walk_dir(folder).items())


coco.App(coco.AppConfig(name="notes"), whole_folder).update_blocking()
print(len(list((state / "chunks").iterdir())))
