"""Run the notebooks and store their outputs, for readers who have no kernel.

Run: uv run python docs/refresh_notebooks.py [NOTEBOOK ...]
"""

import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient

FOLDER = Path(__file__).parent.parent / "notebooks"
WIDGET = "application/vnd.jupyter.widget-view+json"

for path in map(Path, sys.argv[1:] or sorted(FOLDER.glob("*.ipynb"))):
    notebook = nbformat.read(path, as_version=4)
    NotebookClient(notebook, store_widget_state=False, record_timing=False).execute()
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            output.get("data", {}).pop(WIDGET, None)  # it would hide the picture beside it
    notebook.metadata.language_info = {"name": "python"}
    nbformat.write(notebook, path)
