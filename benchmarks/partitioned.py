"""A Dask DataFrame on two local workers, beside the same table in memory. Linux only.

Run: python benchmarks/partitioned.py
"""

import subprocess
import sys
import time
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

import dask.dataframe as dd
import numpy as np
import pandas as pd
from distributed import Client

import nbx_widgets as nbx

PARTITIONS, ROWS_EACH, WORDS, VOCABULARY, LABELS = 20, 50_000, 30, 100_000, 20


def write_corpus(folder: Path) -> None:
    random = np.random.default_rng(0)
    names = np.array([f"w{word}" for word in range(VOCABULARY)], dtype=object)
    for part in range(PARTITIONS):
        drawn = (VOCABULARY ** random.random((ROWS_EACH, WORDS))).astype(int) - 1  # Zipf's law
        rows = {"text": map(" ".join, names[drawn]), "label": random.choice(LABELS, ROWS_EACH)}
        ids = pd.RangeIndex(part * ROWS_EACH, (part + 1) * ROWS_EACH)
        pd.DataFrame(rows).assign(id=ids).to_parquet(folder / f"{part:02}.parquet")


def peak_megabytes() -> int:
    status = Path("/proc/self/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) // 1024


def measure(engine: str, folder: str) -> None:
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    local["scheduler_kwargs"] = {"dashboard": False}
    with Client(n_workers=2, threads_per_worker=1, **local) if engine == "dask" else nullcontext():
        before, times = peak_megabytes(), [time.perf_counter()]
        table = (dd if engine == "dask" else pd).read_parquet(folder)
        model = nbx.explainer(table, label="label", text="text", model="naive-bayes", id="id")
        times.append(time.perf_counter())
        for ask in (model.suspects, lambda: model.explain_row(7), lambda: model.rows_with("w9999")):
            ask()
            times.append(time.perf_counter())
        steps = zip(["load", "suspects", "explain_row", "rows_with"], np.diff(times), strict=True)
        spent = ", ".join(f"{name} {seconds:.2f} s" for name, seconds in steps)
        print(f"{engine}: {spent}; this process grew by {peak_megabytes() - before} MB at most")


if __name__ == "__main__" and sys.argv[1:]:
    measure(*sys.argv[1:])
elif __name__ == "__main__":
    with TemporaryDirectory() as corpus:
        write_corpus(Path(corpus))
        for name in ("pandas", "dask"):
            subprocess.run([sys.executable, __file__, name, corpus], check=True)
