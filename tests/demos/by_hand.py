"""The demo networks from their files alone, with none of the package's mathematics."""

import json
from importlib.resources import files

import numpy as np
import pandas as pd

FOLDER = files("nbx_widgets") / "demos"
LINKS = {
    "linear": lambda z: z,
    "relu": lambda z: np.maximum(z, 0),
    "sigmoid": lambda z: 1 / (1 + np.exp(-z)),
}


class ByHand:
    def __init__(self, weights, table, target):
        stored = json.loads((FOLDER / weights).read_text())
        self.layers = [(np.array(w), np.array(b), LINKS[link]) for w, b, link in stored["layers"]]
        self.tests = stored["test_rows"]
        self.X = pd.read_csv(FOLDER / table, keep_default_na=False)
        self.X = self.X.rename(columns={"diabetes": "pedigree"}, index=lambda at: at + 1)
        self.y = self.X.pop(target)
        self.training = self.X.drop(index=self.tests)
        self.mean = self.inputs(self.training).mean()

    def inputs(self, rows):
        """Standardised numbers and one-hot categories, each under its feature's name."""
        columns = {}
        for name, known in self.training.items():
            if pd.api.types.is_numeric_dtype(known):
                columns[name, ""] = (rows[name] - known.mean()) / known.std(ddof=0)
            else:
                columns |= {(name, value): rows[name] == value for value in sorted(set(known))}
        return pd.DataFrame(columns).astype(float)

    def predict(self, inputs):
        values = np.asarray(inputs)
        for weights, biases, link in self.layers:
            values = link(values @ weights + biases)
        return values[..., 0]

    def explain(self, row, **changes):
        """The baseline, the contributions and the output: a matrix a layer, from the input on."""
        values = self.inputs(self.X.loc[[row]].assign(**changes)).to_numpy()[0]
        root = self.mean.to_numpy()
        parts = np.diag(values - root)
        for weights, biases, link in self.layers:
            z, z_root = values @ weights + biases, root @ weights + biases
            values, root = link(z), link(z_root)
            parts = parts @ weights * (values - root) / np.where(z == z_root, 1, z - z_root)
        by_feature = pd.Series(parts[:, 0], self.mean.index).groupby(level=0, sort=False).sum()
        return root[0], by_feature, values[0]


def diabetes():
    return ByHand("diabetes.json", "pima.csv.gz", "test")


def housing():
    return ByHand("housing.json", "ames.csv.gz", "Sale_Price")
