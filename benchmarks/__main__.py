"""Measure speed and memory, and print a Markdown table with each result beside its target."""

import argparse
import os
import platform
import re
import sys
from importlib import import_module
from importlib.metadata import distributions
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmarks.figures import HEADING

# Each is a module with a `run` that yields figures.
PARTS = (
    "explaining",
    "predicting",
    "loading",
    "suspects",
    "findings",
    "editing",
    "carrying",
    "networks",
    "trees",
    "top_rows",
    "clicks",
    "keys",
    "serving",
    "busy_tabs",
    "growth",
    "many_labels",
    "large_texts",
    "long_use",
)
_PACKAGES = ("numpy", "scipy", "pandas", "scikit-learn", "shap", "cleanlab", "captum")
_PACKAGES += ("torch", "bqplot", "voila")


def machine() -> str:
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    installed = {package.name: package.version for package in distributions()}
    versions = ", ".join(f"{name} {installed[name]}" for name in _PACKAGES if name in installed)
    return (
        f"{processor[1] if processor else platform.machine()}, {os.cpu_count()} cores, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB, {platform.system()}, "
        f"Python {platform.python_version()}; {versions}."
    )


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; by default, all")
    parts = parser.parse_args().parts or PARTS
    if unknown := [part for part in parts if part not in PARTS]:
        parser.error(f"there is no part {unknown[0]!r}. Choose from: {', '.join(PARTS)}.")
    saved_work = TemporaryDirectory()  # saving is part of a click's time
    os.environ["NBX_AUTOSAVE"] = saved_work.name
    # Idle threads of BLAS and PyTorch spin, which would slow whichever side runs next.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    print(machine(), "", HEADING, sep="\n", flush=True)
    missed = 0
    for part in parts:
        for figure in import_module(f"benchmarks.{part}").run():
            print(figure, flush=True)
            missed += figure.is_met is False
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
