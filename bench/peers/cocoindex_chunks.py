"""cocoindex_chunks.py FOLDER STATE: reads a folder with MarkItDown and chunks it, as a memoised CocoIndex app."""

import functools
import json
import os
import sys
from pathlib import Path

folder, state = Path(sys.argv[1]), Path(sys.argv[2])
os.environ.update(COCOINDEX_DB=str(state / "db"), COCOINDEX_DISABLE_USAGE_TRACKING="1", ORT_DISABLE_TELEMETRY="1")

import cocoindex as coco
from cocoindex.connectors import localfs
from cocoindex.ops.text import RecursiveSplitter


@functools.cache
def converter():
    # Imported on need, so that a run with nothing to do does not pay for it.
    from markitdown import MarkItDown

    return MarkItDown()


@coco.fn(memo=True)
def chunk_file(file):
    path = file.file_path.resolve()
    try:
        text = converter().convert(str(path)).markdown
    except Exception:
        text = ""
    chunks = RecursiveSplitter().split(text, 2000, language="markdown")
    lines = "".join(json.dumps(chunk.text) + "\n" for chunk in chunks)
    localfs.declare_file(state / "chunks" / path.name, lines, create_parent_dirs=True)


@coco.fn
async def whole_folder():
    await coco.mount_each(chunk_file, localfs.walk_dir(folder).items())


coco.App(coco.AppConfig(name="chunks"), whole_folder).update_blocking()
