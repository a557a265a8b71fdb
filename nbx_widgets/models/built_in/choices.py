"""The built-in models by name."""

from dataclasses import dataclass, replace
from typing import Self

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.edits.batch import Batch, edit
from nbx_widgets.errors import NbxError, not_found
from nbx_widgets.models.built_in import auto
from nbx_widgets.models.built_in.recipes import RECIPES, Trained, trained
from nbx_widgets.models.built_in.weighing import every_slot
from nbx_widgets.models.model import Model
from nbx_widgets.models.naive_bayes.counting import CountingModel
from nbx_widgets.models.naive_bayes.multinomial import Multinomial
from nbx_widgets.models.naive_bayes.smoothing import Lidstone, smoothing_from

AUTO = "auto"
_NAIVE_BAYES = {"naive-bayes": "Naive Bayes", "multinomial": "Multinomial naive Bayes"}
TITLES = _NAIVE_BAYES | {name: recipe.title for name, recipe in RECIPES.items()}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _Multinomial(CountingModel):
    """A category or a bin counts as one more token of its row."""

    @classmethod
    def on(cls, data: Dataset, alpha: float) -> Self:
        data = data.with_counts()
        data = data.with_preprocessor(every_slot(data.features)) if data.features.values else data
        counts = Multinomial(data.as_read.features, data.as_read.sums(), data.sizes, alpha)
        return cls(data=data, name=TITLES["multinomial"], counts=counts)

    def data_after(self, batch: Batch) -> Dataset:
        return edit(self.data.with_counts(), batch).data

    def edited(self, batch: Batch) -> Self:
        if self.data.inputs is None:
            return super().edited(batch)
        assert isinstance(self.counts, Multinomial)
        model = self.on(self.data_after(batch), float(self.counts.alpha))
        return replace(model, is_edited=True, unedited=self.unedited or self).used_like(self)


def choices_for(data: Dataset) -> tuple[str, ...]:
    """Name the models that suit the data. The first is the default, where no trial decides."""
    if data.edit_obstacle or not data.has_rows:
        return ("naive-bayes",)
    wanted = "labels" if data.labels else "numbers"
    recipes = tuple(name for name, recipe in RECIPES.items() if wanted in recipe.predicts)
    return (*_NAIVE_BAYES, *recipes) if data.labels else recipes


def built_in(data: Dataset, choice: object = None, smoothing: object = None) -> Model:
    choice = None if isinstance(choice, str) and choice.strip().lower() == AUTO else choice
    is_open = data.labels and len(choices_for(data)) > 1 and not data.encoder.is_fixed
    if choice is None and smoothing is None and is_open:
        name, why = auto.chosen(data)
        return replace(built_in(data, name), why_chosen=why)
    if data.encoder.is_fixed and (choice not in (None, "naive-bayes") or not data.labels):
        raise NbxError("This data is as a fitted model reads it. Give its to_frame() to load.")
    choice = choices_for(data)[0] if choice is None else _checked(choice, data)
    if smoothing is not None and choice in RECIPES:
        raise NbxError(f"smoothing is for naive Bayes, and not for {choice}. Leave it out.")
    if choice in RECIPES:
        return trained(data, choice)
    smoother = smoothing_from("proportional" if smoothing is None else smoothing)
    if choice == "naive-bayes":
        return CountingModel.trained_on(data.with_presence(), smoother)
    if smoothing == "proportional":
        raise NbxError("For multinomial, smoothing is a number above 0. It is 1 if left out.")
    return _Multinomial.on(data, smoother.alpha if isinstance(smoother, Lidstone) else 1.0)


def _checked(choice: object, data: Dataset) -> str:
    name = (
        choice.strip().lower().replace("_", "-").replace(" ", "-")
        if isinstance(choice, str)
        else ""
    )
    if str(choice).endswith((".joblib", ".pkl", ".pickle")):
        raise NbxError(f"model takes a name or a fitted model. Pass joblib.load({str(choice)!r}).")
    if name not in TITLES:
        raise not_found("built-in model", choice, [AUTO, *TITLES])
    if name in choices_for(data):
        return name
    if len(choices_for(data)) == 1:
        raise NbxError(f"Only naive-bayes can be trained without the rows in memory, not {name}.")
    what = "labels. For a number, give target" if data.labels else "a number"
    raise NbxError(f"{name} cannot predict {what}. Choose from: {', '.join(choices_for(data))}.")


def choice_of(model: Model) -> str | None:
    """Name a built-in model; None for a user's own."""
    if isinstance(model.trainer, Trained):
        return model.trainer.choice
    if isinstance(model, _Multinomial):
        return "multinomial"
    is_built_in = isinstance(model, CountingModel) and not model.data.encoder.is_fixed
    return "naive-bayes" if is_built_in else None


def like(model: Model, data: Dataset) -> Model:
    """Train the same built-in model on other data."""
    if isinstance(model, CountingModel) and not isinstance(model.counts, Multinomial):
        return CountingModel.trained_on(data.with_presence(), model.counts.smoothing)
    return built_in(data, choice_of(model), getattr(getattr(model, "counts", None), "alpha", None))
