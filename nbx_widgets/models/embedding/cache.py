"""The vectors that an encoder has made before, on disk. A text is stored only as its hash."""

import hashlib
import os
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np
import platformdirs

from nbx_widgets.models.embedding.encoders import OnnxEncoder, Vectors

_VERSION = 1  # it is in each file's name, so another format starts another file


class VectorCache:
    """A cache may always be lost, so a folder that cannot be used only costs time."""

    def __init__(self, encoder: OnnxEncoder) -> None:
        default = platformdirs.user_cache_path("nbx_widgets", appauthor=False)
        self._folder = Path(os.environ.get("NBX_CACHE") or default).expanduser() / "vectors"
        files = [(str(f.resolve()), f.stat().st_size, f.stat().st_mtime_ns) for f in encoder.files]
        self._path = self._folder / f"{_VERSION}-{_hash(f'{files} {encoder.window}').hex()}.sqlite"

    def read(self, texts: Sequence[str]) -> dict[str, Vectors]:
        found, query = {}, "SELECT vector FROM vectors WHERE text_hash = ?"
        with suppress(OSError, sqlite3.Error), self._opened() as database:
            for text in texts:
                if row := database.execute(query, [_hash(text)]).fetchone():
                    found[text] = np.frombuffer(row[0], dtype="<f4")
        return found

    def write(self, vectors: Mapping[str, Vectors]) -> None:
        rows = ((_hash(text), vector.astype("<f4").tobytes()) for text, vector in vectors.items())
        with suppress(OSError, sqlite3.Error), self._opened() as database:
            database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        # Much of a text can be recovered from its vector.
        self._folder.mkdir(0o700, parents=True, exist_ok=True)
        self._folder.chmod(0o700)
        os.close(os.open(self._path, os.O_CREAT | os.O_WRONLY, 0o600))
        with closing(sqlite3.connect(self._path)) as database, database:
            database.execute("CREATE TABLE IF NOT EXISTS vectors (text_hash PRIMARY KEY, vector)")
            yield database


def _hash(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="surrogatepass")).digest()[:16]
