"""Work that saved itself, as it is offered."""

import time

from nbx_widgets.ui.state import view
from nbx_widgets.ui.state.saving import earlier
from nbx_widgets.ui.state.state import Earlier, State
from nbx_widgets.ui.widgets.controls import button, link
from nbx_widgets.ui.widgets.elements import Child, Do, Node, el
from nbx_widgets.views.wording import counted

_SPANS = {"day": 86_400, "hour": 3_600, "minute": 60}


def earlier_text(work: Earlier) -> str:
    """By its age, as the server's clock may be in another time zone."""
    age = time.time() - work.time
    ago = (f"{counted(int(age // span), unit)} ago" for unit, span in _SPANS.items() if age >= span)
    what = f"{counted(work.size, 'decision')} on {work.name}" if work.size else work.name
    return f"{what} (predicts {work.label_column}), saved {next(ago, 'just now')}"


def resume_button(work: Earlier, look: str = "button") -> Node:
    do = Do(earlier.resume, work.path.name)
    return button("Go on from there", do, look, data_working="Opening your work")


def earlier_list(state: State) -> Child:
    if not state.saving.earlier:
        return None
    lines = (
        el(".bar", resume_button(work), el("span", earlier_text(work)), _delete(state, work))
        for work in state.saving.earlier
    )
    return el("h3", "Earlier work"), lines


def _delete(state: State, work: Earlier) -> Child:
    """It asks first, as Undo cannot bring a file back."""
    if state.pick("deleting") != work.path.name:
        return link("Delete", Do(view.pick, "deleting", work.path.name))
    return (
        link("Keep it", Do(view.pick, "deleting", None)),
        button("Delete for good", Do(earlier.delete, work.path.name)),
    )
