"""LibreOffice, as the spreadsheet in which a user opens a download and saves it."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest


def saved_by_libreoffice(content, form="xlsx"):
    if not (program := shutil.which("soffice")):
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("This test needs LibreOffice. Install it, so that soffice is on the PATH.")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "book.xlsx").write_bytes(content)
        # With a profile of its own, it does not hand the file to one that is running.
        profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
        command = [program, profile, "--headless", "--convert-to", form, "--outdir", "saved"]
        subprocess.run([*command, "book.xlsx"], cwd=folder, check=True, capture_output=True)
        return (folder / "saved" / f"book.{form}").read_bytes()
