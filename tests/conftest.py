import gc
import os
import tempfile

import pytest

os.environ["NBX_AUTOSAVE"] = "off"  # servers and kernels inherit it; `autosave` turns it on
_vectors = tempfile.TemporaryDirectory()
os.environ["NBX_CACHE"] = _vectors.name

# Each full collection walks every object of PyTorch, Dask and pandas, and finds next to nothing.
gc.set_threshold(50_000)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One worker takes the tests that share fixtures: those of a file, or of the Dask cluster."""
    for item in items:
        folder = item.path.parent.name
        group = folder if folder == "partitioned" else f"{folder}.{item.path.stem}"
        if not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group(group))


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
