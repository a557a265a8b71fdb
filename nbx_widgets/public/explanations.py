"""Explanations as users hold them, with their exports."""

from collections.abc import Iterable
from typing import Any, Literal

from nbx_widgets.analysis.explanations import labels, outputs, plain_data
from nbx_widgets.errors import not_found
from nbx_widgets.models.contributions import ContributionModel
from nbx_widgets.models.model import Model
from nbx_widgets.views.picture import Picture
from nbx_widgets.views.report import documents

_CHARTS = "waterfall", "rows"


class Explanation(labels.Explanation):
    """Why a query got its label: each feature's term for each label."""

    def to_dict(self) -> dict[str, Any]:
        """Plain data, ready for JSON. docs/reference.md lists the keys."""
        return plain_data.to_dict(self)

    def to_svg(self, focus: Iterable[str] | None = None) -> str:
        """A figure: the verdict, the explanation graph and the gains.

        `focus` names up to 10 features to draw in place of the default ones.
        """
        return documents.figure(Picture.as_in_papers(self, _names(focus)))

    def to_html(self, focus: Iterable[str] | None = None) -> str:
        """A page that needs no script and no network. It quotes some training rows."""
        return documents.report(Picture.as_in_papers(self, _names(focus)))

    def _repr_svg_(self) -> str:
        """In a notebook, a picture that is still there when no kernel is."""
        return self.to_svg()


class OutputExplanation(outputs.OutputExplanation):
    """Why a query got its output: a baseline, and each feature's contribution."""

    def to_svg(self, chart: Literal["waterfall", "rows"] = "waterfall") -> str:
        """The verdict and the waterfall, or stacked bars for the twenty rows around this one."""
        if chart not in _CHARTS:
            raise not_found("chart", chart, _CHARTS)
        draw = documents.rows_figure if chart == "rows" else documents.figure
        return draw(Picture.as_in_papers(self))

    def to_html(self) -> str:
        """A page that needs no script and no network. It quotes the nearest training rows."""
        return documents.report(Picture.as_in_papers(self))

    _repr_svg_ = to_svg


def explanation_type(model: Model) -> Any:
    return OutputExplanation if isinstance(model, ContributionModel) else Explanation


def _names(focus: Iterable[str] | None) -> list[str] | None:
    return None if focus is None else [focus] if isinstance(focus, str) else list(focus)
