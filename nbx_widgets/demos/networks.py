"""The two networks of Izzo's paper. benchmarks/train_demos.py writes their weights."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from nbx_widgets.data.types import RowId
from nbx_widgets.errors import NbxError
from nbx_widgets.io.new_rows import read_test_rows
from nbx_widgets.models.fitted import Fitted
from nbx_widgets.models.networks.adapter import adapt, network_model
from nbx_widgets.models.networks.model import NetworkModel
from nbx_widgets.models.networks.network import Network
from nbx_widgets.models.pipelines.lineage import Standardiser

WEIGHTS_VERSION = 1
_FOLDER = Path(__file__).parent


@dataclass(frozen=True)
class NetworkDemo:
    title: str
    about: str
    weights_file: str
    read: Callable[[], tuple[pd.DataFrame, "pd.Series[Any]"]]
    labels: tuple[str, ...] = ()
    groups: Mapping[str, list[str]] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    @property
    def weights_path(self) -> Path:
        return _FOLDER / self.weights_file

    def open(self, **options: Any) -> tuple[NetworkModel, RowId]:
        """Return the model, and the row to show first."""
        stored = json.loads(self.weights_path.read_text(encoding="utf-8"))
        if stored["version"] != WEIGHTS_VERSION:
            raise NbxError(f"{self.weights_file} is from another version. Install again.")
        (X, y), tests = self.read(), stored["test_rows"]
        training, test = X.drop(index=tests), (X.loc[tests], y.loc[tests])
        network, steps = Network(stored["layers"]), [Standardiser.of(training)]
        names = options.pop("feature_names", None)
        options = {"groups": self.groups, "name": self.title, **options}
        truths = y.drop(index=tests)
        fitted = Fitted(
            steps, network, [], adapt, training, truths, feature_names=names, options=options
        )
        model = network_model(fitted, network, self.labels, self.notes)
        return model.using(test=read_test_rows(test, model.data)), tests[0]


def _table(file: str) -> pd.DataFrame:
    frame = pd.read_csv(_FOLDER / file, keep_default_na=False)  # in Ames, "None" is a value
    return frame.set_axis(range(1, len(frame) + 1))


_DIAGNOSES = ("No diabetes", "Diabetes")


def _pima() -> tuple[pd.DataFrame, "pd.Series[Any]"]:
    frame = _table("pima.csv.gz").rename(columns={"diabetes": "pedigree"})
    return frame.drop(columns="test"), frame["test"].map(dict(enumerate(_DIAGNOSES)))


def _ames() -> tuple[pd.DataFrame, "pd.Series[Any]"]:
    frame = _table("ames.csv.gz")
    return frame.drop(columns="Sale_Price"), frame["Sale_Price"].rename("Sale price")


_AMES_GROUPS = {
    "Location and lot": """MS_Zoning Neighborhood Condition_1 Condition_2 Longitude Latitude Street
        Alley Lot_Frontage Lot_Area Lot_Shape Land_Contour Lot_Config Land_Slope Utilities""",
    "Size and rooms": """First_Flr_SF Second_Flr_SF Gr_Liv_Area Full_Bath Half_Bath Bedroom_AbvGr
        Kitchen_AbvGr TotRms_AbvGrd Fireplaces""",
    "Build, age and condition": """MS_SubClass Bldg_Type House_Style Overall_Cond Year_Built
        Year_Remod_Add Roof_Style Roof_Matl Exterior_1st Exterior_2nd Mas_Vnr_Type Mas_Vnr_Area
        Exter_Cond Foundation Heating Heating_QC Central_Air Electrical Functional""",
    "Basement": """Bsmt_Cond Bsmt_Exposure BsmtFin_Type_1 BsmtFin_SF_1 BsmtFin_Type_2 BsmtFin_SF_2
        Bsmt_Unf_SF Total_Bsmt_SF Bsmt_Full_Bath Bsmt_Half_Bath""",
    "Garage and outdoors": """Garage_Type Garage_Finish Garage_Cars Garage_Area Garage_Cond
        Paved_Drive Wood_Deck_SF Open_Porch_SF Enclosed_Porch Three_season_porch Screen_Porch
        Pool_Area Pool_QC Fence Misc_Feature Misc_Val""",
    "Terms of sale": "Mo_Sold Year_Sold Sale_Type Sale_Condition",
}

DIABETES = NetworkDemo(
    "Pima diabetes",
    "A neural network gives the chance of diabetes from eight measurements.",
    "diabetes.json",
    _pima,
    labels=_DIAGNOSES,
    notes=(
        "A 0 in glucose, diastolic, triceps, insulin or bmi means that it was not measured. "
        "The network was trained on those zeros as they are.",
        "pregnant counts pregnancies, diastolic is blood pressure, triceps is the thickness of a "
        "skin fold, and pedigree scores diabetes in the family.",
    ),
)
HOUSING = NetworkDemo(
    "Ames house prices",
    "A neural network estimates a sale price from 73 features in six groups.",
    "housing.json",
    _ames,
    groups={group: names.split() for group, names in _AMES_GROUPS.items()},
    notes=("Prices are in US dollars, from 2006 to 2010. SF and Area are square feet.",),
)
