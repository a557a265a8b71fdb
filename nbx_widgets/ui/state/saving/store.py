"""The folder in which work saves itself. Each sitting has a file of its own."""

import hashlib
import os
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import platformdirs

from nbx_widgets.io.writing import replacing

OWNER_ONLY = 0o600
MOST_DAYS, MOST_FILES, MOST_BYTES = 90, 100, 5 * 10**9
_WORK, _UPLOAD = ".nbx-work.json", ".nbx-upload"
_DAY = 86_400


def key_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:20]


def default_store() -> "Store | None":
    chosen = os.environ.get("NBX_AUTOSAVE")
    if chosen and chosen.lower() == "off":
        return None
    default = platformdirs.user_data_path("nbx_widgets", appauthor=False) / "work"
    return Store(Path(chosen).expanduser().absolute() if chosen else default)


class Store:
    """A file's name holds the keys that it is found by, so finding reads no other file."""

    def __init__(self, root: Path, viewer: str | None = None) -> None:
        self.root = root
        self.folder = root if viewer is None else root / f"viewer-{key_of(viewer.encode())}"

    def path_for(self, *keys: str) -> Path:
        return self.folder / ("-".join(keys) + _WORK)

    def upload_path(self, key: str) -> Path:
        return self.folder / (key + _UPLOAD)

    def having(self, *keys: str) -> list[Path]:
        """The newest first."""
        works = _by_age(self.folder.glob(f"*{_WORK}"))
        return [path for path, _ in works if _keys(path).intersection(keys)]

    def put(self, path: Path, content: bytes) -> None:
        for folder in (self.root, self.folder):
            folder.mkdir(0o700, parents=True, exist_ok=True)
        with replacing(path, OWNER_ONLY) as file:
            file.write(content)

    def delete(self, path: Path) -> None:
        """With its upload, unless other work needs that."""
        path.unlink(missing_ok=True)
        for key in _keys(path):
            upload = path.with_name(key + _UPLOAD)
            if upload.exists() and not any(path.parent.glob(f"*{key}*{_WORK}")):
                upload.unlink(missing_ok=True)

    def beyond_limits(self) -> Iterator[tuple[Path, list[Path]]]:
        """Each piece that is old or one too many, with the newer ones on the same data."""
        works = (path for where in ("", "viewer-*/") for path in self.root.glob(f"{where}*{_WORK}"))
        counts, sizes, newer = Counter[Path](), dict[Path, int](), dict[Path, list[Path]]()
        for path, status in _by_age(works):
            counts[path.parent] += 1
            uploads = _by_age(path.with_name(key + _UPLOAD) for key in _keys(path))
            sizes |= {own: about.st_size for own, about in [(path, status), *uploads]}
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
