"""From a key on To label to the paint of the next row, while the model learns in the background.

The 100,000 texts count as embedded already: their encoder is a table with a vector for each word.
"""

from collections.abc import Iterator, Sequence
from statistics import quantiles

import numpy as np
from playwright.sync_api import Page, expect

import nbx_widgets as nbx
from benchmarks.browsing import site
from benchmarks.corpora import corpus
from benchmarks.figures import Figure, duration, within
from benchmarks.timing import in_turns

_LABELS, _KEYS, _WIDTH = 20, 100, 384


def dashboard() -> object:
    texts = corpus("M")
    words = np.random.default_rng(0).normal(size=(len(texts.names), _WIDTH)).astype(np.float32)

    def embed(batch: Sequence[str]) -> np.ndarray:
        return np.array([words[[int(w[1:]) for w in text.split()]].sum(axis=0) for text in batch])

    return nbx.dashboard(texts.table()[["text"]], new_label="label", text="text", embedder=embed)


def run() -> Iterator[Figure]:
    with site() as pages, pages.tab("bare") as bare, pages.tab("unlabelled") as page:
        for count in range(1, _LABELS + 1):
            page.keyboard.type(f"ltopic {count:02}\n")
            expect(page.locator(".nbx-progress")).to_contain_text(f"{count} labelled")
        keys: list[float] = []

        def press(turn: int) -> float:
            keys.append(_timed(page, f"[data-key='{1 + turn % 9}']"))
            return keys[-1]

        times = in_turns(press, lambda _: _timed(bare, ".jupyter-button"), _KEYS)
        expect(page.locator(".nbx-progress")).to_contain_text(f"{_LABELS + len(keys)} labelled")
    work = "Key to paint: the next of 100,000 texts to label"
    yield within(work, "a bare bqplot update", times, 3)
    slow = f"the slowest: {duration(max(keys))}"
    yield Figure("The same, 95th percentile", duration(quantiles(keys, n=20)[-1]), slow)


def _timed(page: Page, control: str) -> float:
    """A key does nothing but click its control."""
    return page.locator(control).first.evaluate("el => timeAction(el, null)")
