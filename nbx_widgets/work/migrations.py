"""Earlier versions of saved work, brought up to date one version at a time."""

from typing import Any

VERSION = 3


def _from_version_1(saved: dict[str, Any]) -> dict[str, Any]:
    """Version 1 had no rules, place or test set, and listed kept rows apart from the edits."""
    kept = [{"kind": "keep", "rows": [row_id]} for row_id in saved["kept"]]
    lacking = dict.fromkeys(("cut_off", "threshold", "place", "source", "test"))
    return saved | lacking | {"edits": saved["edits"] + kept}


def _from_version_2(saved: dict[str, Any]) -> dict[str, Any]:
    """Version 2 knew its data only as a whole, so it fits nothing but that very data."""
    return saved | {"rows": None, "waiting": [], "includes": [], "author": None}


_TO_NEXT_VERSION = {1: _from_version_1, 2: _from_version_2}


def migrated(saved: dict[str, Any]) -> dict[str, Any]:
    """Return a work file's JSON as the current version would have written it."""
    for version in range(saved["version"], VERSION):
        saved = _TO_NEXT_VERSION[version](saved)
    return saved
