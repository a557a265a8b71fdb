"""Where work is kept: the autosave folder, or the file that `work=` names."""

import hashlib
import os
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import platformdirs

from nbx_widgets.errors import NbxError
from nbx_widgets.io.writing import replacing
from nbx_widgets.work.record import File, Work, read_work

OWNER_ONLY = 0o600
MOST_DAYS, MOST_FILES, MOST_BYTES = 90, 100, 5 * 10**9
_WORK, _UPLOAD = ".nbx-work.json", ".nbx-upload"
_DAY = 86_400


class Earlier(NamedTuple):
    """Work that saved itself."""

    path: Path
    time: float
    work: Work


class Found(NamedTuple):
    readable: list[Earlier]  # the newest first
    damaged: list[Path]


def key_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:20]


def default_store() -> "Store | None":
    chosen = os.environ.get("NBX_AUTOSAVE")
    if chosen and chosen.lower() == "off":
        return None
    default = platformdirs.user_data_path("nbx_widgets", appauthor=False) / "work"
    return Store(Path(chosen).expanduser().absolute() if chosen else default)


class Store:
    """The autosave folder. A file's name holds its keys, so finding it reads no other file."""

    def __init__(self, root: Path, viewer: str | None = None) -> None:
        self.root = root
        self._read: dict[tuple[Path, int], Work | None] = {}  # by path and time of change
        self.folder = root if viewer is None else root / f"viewer-{key_of(viewer.encode())}"

    def path_for(self, *keys: str) -> Path:
        return self.folder / ("-".join(keys) + _WORK)

    def upload_path(self, key: str) -> Path:
        return self.folder / (key + _UPLOAD)

    def find(self, *keys: str) -> Found:
        """Read the work that has one of these keys; without any, all of it."""
        found, known, self._read = Found([], []), self._read, {}
        for path, status in _by_age(self.folder.glob(f"*{_WORK}")):
            if keys and not _keys(path).intersection(keys):
                continue
            version = path, status.st_mtime_ns
            self._read[version] = work = known[version] if version in known else _read(path)
            if work is None:
                found.damaged.append(path)
            else:
                found.readable.append(Earlier(path, status.st_mtime, work))
        return found

    def put(self, path: Path, content: bytes) -> None:
        for folder in (self.root, self.folder):
            folder.mkdir(0o700, parents=True, exist_ok=True)
        with replacing(path, OWNER_ONLY) as file:
            file.write(content)

    def delete(self, path: Path) -> None:
        """Delete a piece of work with its upload, unless other work needs that."""
        path.unlink(missing_ok=True)
        for key in _keys(path):
            upload = path.with_name(key + _UPLOAD)
            if upload.exists() and not any(path.parent.glob(f"*{key}*{_WORK}")):
                upload.unlink(missing_ok=True)

    def clear_needless(self) -> None:
        """Delete work that is beyond the limits, if newer work holds all its decisions."""
        read = cache(_read)
        for path, newer in self._beyond_limits():
            if work := read(path):
                is_held = any(other and work.is_within(other) for other in map(read, newer))
                if is_held or not any(work.decisions):
                    self.delete(path)

    def _beyond_limits(self) -> Iterator[tuple[Path, list[Path]]]:
        """Yield each piece that is old or one too many, with the newer ones on the same data."""
        works = (path for where in ("", "viewer-*/") for path in self.root.glob(f"{where}*{_WORK}"))
        counts, sizes, newer = Counter[Path](), dict[Path, int](), dict[Path, list[Path]]()
        for path, status in _by_age(works):
            counts[path.parent] += 1
            uploads = _by_age(path.with_name(key + _UPLOAD) for key in _keys(path))
            sizes |= {file: about.st_size for file, about in [(path, status), *uploads]}
            is_old = time.time() - status.st_mtime > MOST_DAYS * _DAY
            alike = newer.setdefault(path.with_name(path.name.split("-", 1)[-1]), [])
            if is_old or counts[path.parent] > MOST_FILES or sum(sizes.values()) > MOST_BYTES:
                yield path, list(alike)
            alike.append(path)


def _keys(path: Path) -> set[str]:
    return set(path.name.removesuffix(_WORK).split("-"))


def _by_age(paths: Iterator[Path]) -> list[tuple[Path, os.stat_result]]:
    found = []
    for path in paths:
        with suppress(OSError):  # another tab may delete it
            found.append((path, path.stat()))
    return sorted(found, key=lambda pair: -pair[1].st_mtime_ns)


def _read(path: Path) -> Work | None:
    with suppress(OSError, NbxError):
        return read_work(File(path.name, path.read_bytes()))
    return None


class WriteConflictError(Exception):
    """The file holds decisions that this dashboard has not seen."""


class NamedFile:
    """The file that `work=` names, which is opened if it exists and kept up to date."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser().absolute()
        if not self.path.parent.is_dir():
            raise NbxError(f"Cannot keep work in {self.path}: there is no such folder.")
        if self.path.exists() and not self.path.is_file():
            raise NbxError(f"Cannot keep work in {self.path}. Name a file, such as work.json.")
        try:
            self.content = self._read()  # as this dashboard last saw it
        except OSError as error:
            raise NbxError(f"Cannot read {self.path}: {error.strerror}.") from None

    @property
    def file(self) -> File | None:
        return File(self.path.name, self.content) if self.content else None

    def write(self, content: bytes) -> None:
        with replacing(self.path, OWNER_ONLY) as file:
            now = self._read()
            if now not in (self.content, b"") and _decisions(now) != _decisions(self.content):
                raise WriteConflictError
            file.write(content)
        self.content = content

    def _read(self) -> bytes:
        return self.path.read_bytes() if self.path.exists() else b""


def _decisions(content: bytes) -> object:
    """Return what counts in a file. A tab that only looks at other rows changes none of it."""
    try:
        work = read_work(File("", content))
    except NbxError:
        return content or None
    data = work.data.sha256, work.data.label_column, work.data.columns
    return (data, work.decisions) if any(work.decisions) else None
