"""The bundled data sets. LICENSES.md gives their sources."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.types import RowId
from nbx_widgets.demos.networks import DIABETES, HOUSING, NetworkDemo
from nbx_widgets.errors import NbxError, not_found
from nbx_widgets.io.load import load
from nbx_widgets.models.built_in.choices import AUTO, built_in
from nbx_widgets.models.model import Model


@dataclass(frozen=True)
class Demo:
    title: str
    about: str
    file: str
    options: dict[str, Any]
    first_row: str | int
    model: str = "naive-bayes"

    def load(self) -> Dataset:
        return load(Path(__file__).with_name(self.file), name=self.title, **self.options)

    def open(
        self,
        model: str | None = None,
        smoothing: str | float | None = None,
        embedder: object = None,
        **others: Any,
    ) -> tuple[Model, RowId]:
        """Return the model, and the row to show first."""
        if others:
            raise NbxError(f"{', '.join(others)} cannot be applied to this demo. Leave it out.")
        is_default = model in (None, AUTO) and smoothing is None and embedder is None
        choice = self.model if is_default else model
        return built_in(self.load(), choice, smoothing, embedder), self.first_row


DEMOS: dict[str, Demo | NetworkDemo] = {
    "proteins": Demo(
        "E. coli proteins",
        "Naive Bayes gives a protein one of 18 functions, from its name and annotations.",
        "proteins.csv.gz",
        {
            "label": "function",
            "text": "product",
            "tokens": "go_terms",
            "id": "locus",
            "links": {"uniprot": "https://www.uniprot.org/uniprotkb/{}"},
        },
        first_row="b0697",  # kdpB, the query of Szafron et al.'s paper
    ),
    "reviews": Demo(
        "Food reviews",
        "Multinomial naive Bayes tells great reviews from the others, by their words.",
        "reviews.csv.gz",
        {"label": "score", "text": "review"},
        first_row=243,  # 229 words
        # The paper's model counts the words that a text lacks, which swamp a short one.
        model="multinomial",
    ),
    "diabetes": DIABETES,
    "housing": HOUSING,
}


def demo_named(name: str) -> Demo | NetworkDemo:
    if name not in DEMOS:
        raise not_found("demo", name, DEMOS)
    return DEMOS[name]
