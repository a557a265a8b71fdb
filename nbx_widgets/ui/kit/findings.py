"""A page's findings: each a sentence, with its rows and what answers it."""

from collections.abc import Callable, Sequence

from nbx_widgets.analysis.checks.checkup import merged
from nbx_widgets.analysis.checks.finding import Finding
from nbx_widgets.errors import counted
from nbx_widgets.ui.kit.controls import link
from nbx_widgets.ui.kit.elements import Child, Do, Node, el
from nbx_widgets.ui.state import findings
from nbx_widgets.ui.state.state import State
from nbx_widgets.views.assessment import group_text

MOST_SHOWN = 5


def findings_list(state: State, remedy: Callable[[Sequence[Finding]], Child]) -> Child:
    """Draw the findings that stand. `remedy` gives the page's own button for a group of them."""
    groups = merged(findings.standing(state) or ())
    every = findings.every_finding(state) or ()
    dismissed = [finding for finding in every if finding.key in state.choices.dismissed]
    lines = [_line(state, group, remedy(group)) for group in groups[:MOST_SHOWN]]
    remarks: list[Child] = []
    if hidden := len(groups[MOST_SHOWN:]):
        remarks.append(f"Not shown: {counted(hidden, 'lesser finding')}. ")
    if dismissed:
        again = link("Show again", Do(findings.bring_back))
        remarks += (
            f"Marked as fine: {counted(len(dismissed), 'finding')}. ",
            el("span.control", again),
        )
    return (
        el("ul.findings", lines) if lines else None,
        el("p.remark", remarks) if remarks else None,
        (el("p.remark.in-report", group_text(group)) for group in merged(dismissed)[:MOST_SHOWN]),
    )


def _line(state: State, group: Sequence[Finding], remedy: Child) -> Node:
    first = group[0]
    is_test = first.is_about_new_rows and state.view.page != "predict"
    name = first.kind.capitalize()
    verb = "Review" if first.kind == "confused labels" else "See"  # a list lets labels be changed
    see = link(f"{verb} the {counted(len(first.rows), 'row')}", Do(findings.see_rows, first.key))
    hint = "Stop showing this. It is saved with your work, and Undo brings it back."
    return el(
        "li.finding.serious" if first.is_serious else "li.finding",
        el("b.finding-kind", name),
        el("p", "In the test set, " if is_test else None, group_text(group)),
        el(
            ".bar.control",
            remedy,
            see if len(first.rows) else None,
            link("This is fine", Do(findings.dismiss, first.key), title=hint),
        ),
        key=first.key,
    )
