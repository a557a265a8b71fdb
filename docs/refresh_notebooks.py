"""Run the notebooks and store their outputs, for readers who have no kernel.

Run: uv run python -m docs.refresh_notebooks [NOTEBOOK ...]
"""

import os
import shutil
import sys
from base64 import b64encode
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from playwright.sync_api import sync_playwright

FOLDER = Path(__file__).parent.parent / "notebooks"
WIDGET = "application/vnd.jupyter.widget-view+json"


def as_png(svg: str) -> str:
    """Jupyter shows no SVG in a notebook that its reader has not run or trusted."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_content(svg)
        return b64encode(page.locator("svg").first.screenshot()).decode()


os.environ["NBX_AUTOSAVE"] = "off"
for path in map(Path, sys.argv[1:] or sorted(FOLDER.glob("*.ipynb"))):
    notebook = nbformat.read(path, as_version=4)
    NotebookClient(notebook, store_widget_state=False, record_timing=False).execute()
    for cell in notebook.cells:
        for data in (output.get("data", {}) for output in cell.get("outputs", [])):
            data.pop(WIDGET, None)  # it would hide the picture beside it
            if "image/svg+xml" in data:
                data["image/png"] = as_png(data["image/svg+xml"])
    notebook.metadata.language_info = {"name": "python"}
    nbformat.write(notebook, path)
