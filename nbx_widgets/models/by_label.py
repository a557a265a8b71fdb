"""Models whose explanation gives each label a start, and a term for each feature."""

from abc import abstractmethod
from dataclasses import dataclass

from nbx_widgets.data.query import Query
from nbx_widgets.models.evidence import Evidence
from nbx_widgets.models.model import Model


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ByLabelModel(Model):
    @abstractmethod
    def evidence(self, query: Query) -> Evidence:
        """The terms of one row, by feature."""

    @property
    def has_absent_terms(self) -> bool:
        """Whether an input has a term when it is 0."""
        return True

    @property
    def centres_reasons(self) -> bool:
        return False

    def centred(self, evidence: Evidence) -> Evidence:
        """The same scores, with each term measured from a typical row's. The prior takes those."""
        return evidence
