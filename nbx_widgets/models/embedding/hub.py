"""Finding a pretrained encoder on this machine, and fetching one from the Hugging Face hub."""

import io
from collections.abc import Callable
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from nbx_widgets.errors import NbxError, in_brief
from nbx_widgets.models.embedding.encoders import ONNX_FILES, OnnxEncoder
from nbx_widgets.progress import progress

# sentence-transformers/all-MiniLM-L6-v2 (Apache 2.0) as ONNX. Its quantised file is quicker, but
# makes a text's vector depend on the other texts of its batch.
DEFAULT = "Xenova/all-MiniLM-L6-v2@751bff37182d3f1213fa05d7196b954e230abad9"
DEFAULT_MEGABYTES = 91
_FILES = [
    *ONNX_FILES,
    "tokenizer.json",
    "config.json",
    "modules.json",
    "sentence_bert_config.json",
    "1_Pooling/config.json",
]


def missing_extra() -> str | None:
    if all(map(find_spec, ("onnxruntime", "tokenizers", "huggingface_hub"))):
        return None
    return (
        "Sentence embeddings need three more packages. In the folder of nbx_widgets, run "
        'pip install ".[embeddings]", or add --extra embeddings to uv run.'
    )


def on_disk(name: str) -> Path | None:
    """Find a hub's encoder if it has been downloaded. This asks no server."""
    if missing_extra():
        return None
    try:
        folder = _snapshot(name, local_files_only=True)
    except (OSError, ValueError):
        return None
    has_model = any((folder / file).is_file() for file in ONNX_FILES)
    return folder if has_model and (folder / "tokenizer.json").is_file() else None


def downloaded(name: str) -> Path:
    if problem := missing_extra():
        raise NbxError(problem)
    if folder := on_disk(name):
        return folder
    try:
        with progress("Downloading the encoder") as report:
            return _snapshot(name, tqdm_class=_bar_for(report))
    except Exception as error:  # each version of the hub's client has types of its own
        raise NbxError(
            "{problem} Check the connection and the name, or give a folder with its files as "
            "embedder=.",
            "no_download",
            problem=f"The encoder {name.partition('@')[0]} could not be downloaded from "
            f"huggingface.co ({type(error).__name__}).",
        ) from error


def _snapshot(name: str, **options: Any) -> Path:
    from huggingface_hub import snapshot_download

    repository, _, revision = name.partition("@")
    return Path(
        snapshot_download(repository, revision=revision or None, allow_patterns=_FILES, **options)
    )


def _bar_for(report: Callable[[float], None]) -> type:
    """Make a progress bar for the hub's client, which reports its bytes and draws nothing."""
    from tqdm import tqdm

    class Bar(tqdm):  # type: ignore[misc]
        def __init__(self, *arguments: Any, **options: Any) -> None:
            options.pop("name", None)
            super().__init__(*arguments, **options | {"file": io.StringIO(), "disable": False})

        def display(self, *_arguments: Any, **_options: Any) -> None:
            if self.unit == "B" and self.total:
                report(self.n / self.total)

    return Bar


def encoder_in(folder: Path, name: str) -> OnnxEncoder:
    if problem := missing_extra():
        raise NbxError(problem)
    try:
        return _loaded(folder, tuple(file.stat().st_mtime_ns for file in folder.rglob("*.onnx")))
    except Exception as error:  # onnxruntime and tokenizers raise plain exceptions
        raise NbxError(
            f"{name} cannot serve as an encoder: {in_brief(error)}. Choose another, or give "
            "embedder= a function from texts to vectors."
        ) from error


@lru_cache(2)
def _loaded(folder: Path, _changed: tuple[int, ...]) -> OnnxEncoder:
    return OnnxEncoder(folder)
