"""One input to explain, and the what-if changes that can be made to it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from nbx_widgets.data.types import Floats, Ints


@dataclass(frozen=True, eq=False)
class Query:
    cells: Mapping[str, object]  # the raw input, by column
    slots: Ints  # sorted
    ignored: tuple[str, ...] = ()  # tokens and values that the model has never seen
    amounts: Floats | None = None  # parallel to the slots; None means ones
    inputs: "Query | None" = None  # by the model's inputs, where those are not the slots
    descriptions: Mapping[int, str] = field(default_factory=dict)  # where a slot says too little

    @property
    def as_read(self) -> "Query":
        return self.inputs or self


@dataclass(frozen=True)
class Changes:
    """Tokens to switch on and off, by feature name, and new cells for other columns."""

    add: tuple[str, ...] = ()
    remove: tuple[str, ...] = ()
    cells: Mapping[str, object] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.add or self.remove or self.cells)

    def toggled(self, name: str, *, originally_present: bool) -> "Changes":
        def flip(names: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(n for n in names if n != name) if name in names else (*names, name)

        if originally_present:
            return replace(self, remove=flip(self.remove))
        return replace(self, add=flip(self.add))
