"""The bundled data sets. LICENSES.md gives their sources."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..core.dataset import Dataset
from ..errors import not_found
from ..readers.load import load


@dataclass(frozen=True)
class Demo:
    file: str
    options: dict[str, Any]
    first_row: str | int

    def load(self) -> Dataset:
        return load(Path(__file__).with_name(self.file), **self.options)


DEMOS = {
    "proteins": Demo(
        "proteins.csv.gz",
        {
            "name": "E. coli proteins",
            "label": "function",
            "text": "product",
            "tokens": "go_terms",
            "id": "locus",
            "links": {"uniprot": "https://www.uniprot.org/uniprotkb/{}"},
        },
        first_row="b0697",  # kdpB, the query of Szafron et al.'s paper
    ),
    "reviews": Demo(
        "reviews.csv.gz", {"name": "Food reviews", "label": "score", "text": "review"}, first_row=2
    ),
}


def demo_named(name: str) -> Demo:
    if name not in DEMOS:
        raise not_found("demo", name, DEMOS)
    return DEMOS[name]
