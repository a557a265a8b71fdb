import gc
import os

import pytest

os.environ["NBX_AUTOSAVE"] = "off"  # servers and kernels inherit it; `autosave` turns it on

# Each full collection walks every object of PyTorch, Dask and pandas, and finds next to nothing.
gc.set_threshold(50_000)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A file's tests share fixtures, so one worker takes them all."""
    for item in items:
        if not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group(f"{item.path.parent.name}.{item.path.stem}"))


def pytest_collection_finish():
    gc.freeze()


@pytest.fixture
def autosave(tmp_path, monkeypatch):
    """The folder in which work saves itself."""
    monkeypatch.setenv("NBX_AUTOSAVE", str(tmp_path / "autosave"))
    return tmp_path / "autosave"


@pytest.fixture
def write(tmp_path):
    """Writes text as UTF-8 with its line ends untouched, or bytes, and gives the path."""

    def write(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
