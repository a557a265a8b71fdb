"""Decisions follow their rows to another version of the file, and two people's combine."""

import itertools
import json
from typing import NamedTuple

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nbx_widgets as nbx
from nbx_widgets.cli import main
from nbx_widgets.data.edits.edit import Edit
from nbx_widgets.ui.state import edits
from nbx_widgets.work.record import File
from nbx_widgets.work.restoring import open_work
from tests.ui.screen import Screen

LABELS = ["a", "b", "c"]
TEXTS = ["red fish", "blue fish", "old hat", "new hat", "one", "two", "three", "four"]
seeded = settings(max_examples=60, derandomize=True, deadline=None)


class Row(NamedTuple):
    who: str  # which row it truly is; only a file with ids says so
    text: str
    label: str


# No decision is made on these, so that every label keeps a row.
ANCHORS = [Row(f"anchor-{label}", f"anchor {label}", label) for label in LABELS]


def options_for(rows, has_ids):
    table = pd.DataFrame(rows)
    given = {"id": "who"} if has_ids else {}
    source = table if has_ids else table.drop(columns="who")
    return {"source": source, "label": "label", "text": "text", "model": "naive-bayes", **given}


def screen_with(rows, has_ids, decisions=()):
    """Each decision is signed with the name of its true row, by which it is known later."""
    screen = Screen(nbx.dashboard(**options_for(rows, has_ids)))
    for place, kind, label in decisions:
        row = rows[place].who if has_ids else place
        cells = {"text": f"rewritten {place}"} if kind == "rewrite" else {}
        label = label if kind == "change" else None
        signature = {"at": "2026-01-01T00:00:00+00:00", "by": (rows[place].who,)}
        edit = Edit("change" if cells else kind, (row,), label, cells, **signature)
        screen.dashboard._session.do(lambda state, edit=edit: edits.make(state, edit))
        assert not screen.failure
    return screen


def saved(screen):
    return screen.export("Work in progress")[1]


@st.composite
def tables(draw):
    cells = draw(
        st.lists(st.tuples(*map(st.sampled_from, (TEXTS, LABELS))), min_size=2, max_size=9)
    )
    return [*(Row(f"r{at}", *pair) for at, pair in enumerate(cells)), *ANCHORS]


def decisions_on(rows):
    kinds = st.sampled_from(["change", "remove", "keep", "rewrite"])
    decision = st.tuples(st.integers(0, len(rows) - 4), kinds, st.sampled_from(LABELS))
    return st.lists(decision, min_size=1, max_size=5, unique_by=lambda made: made[0])


def effective(rows, decisions):
    return [
        (at, kind, to) for at, kind, to in decisions if (kind, to) != ("change", rows[at].label)
    ]


@seeded
@given(tables(), st.booleans(), st.data())
def test_every_decision_lands_on_its_own_row_or_waits(rows, has_ids, data):
    decisions = effective(rows, data.draw(decisions_on(rows)))
    content = saved(screen_with(rows, has_ids, decisions))
    fates = [data.draw(st.sampled_from(["stays", "stays", "goes", "edited"])) for _ in rows[:-3]]
    later = [
        row._replace(text=f"edited {row.who}") if fate == "edited" else row
        for row, fate in zip(rows, [*fates, "stays", "stays", "stays"], strict=True)
        if fate != "goes"
    ]
    # A new row may equal one that stays. One that replaced its equal could be told by nobody.
    copied = data.draw(st.lists(st.sampled_from(later), max_size=3))
    later += [row._replace(who=f"new{at}") for at, row in enumerate(copied)]
    later = [Row("first", "a first row", "a"), *data.draw(st.permutations(later))]

    model = nbx.explainer(**options_for(later, has_ids)).model
    work = open_work(File("work.json", content), model)[0].work
    landed = {who: row for edit in work.edits for who, row in zip(edit.by, edit.rows, strict=True)}
    waiting = {decision.by[0]: decision for decision in work.waiting}
    assert sorted([*landed, *waiting]) == sorted(rows[at].who for at, *_ in decisions)
    for who, row in landed.items():
        assert later[model.data.position(row)] == next(old for old in rows if old.who == who)
    for at, kind, _ in decisions:
        row = rows[at]
        equals = [other for other in (*rows, *later) if other[1:] == row[1:] and other != row]
        if row in later and (has_ids or not equals):
            assert row.who in landed
        elif row in later and row.who in waiting and waiting[row.who].reason == "done":
            assert not has_ids  # fewer of the equal rows are left, as if it had been carried out
        elif has_ids and fates[at] == "goes":
            assert waiting[row.who].reason == ("done" if kind == "remove" else "gone")
        elif has_ids:
            assert waiting[row.who].reason == "changed"


@seeded
@given(tables(), st.booleans(), st.data())
def test_combining_gives_the_same_in_either_order(rows, has_ids, data):
    both = [effective(rows, data.draw(decisions_on(rows))) for _ in "ab"]
    results = []
    for mine, theirs in (both, both[::-1]):
        screen = screen_with(rows, has_ids, mine)
        screen.open_work("theirs.json", saved(screen_with(rows, has_ids, theirs)))
        work = json.loads(saved(screen))
        conflicts = sorted((each["rows"], str(each["edits"])) for each in work["waiting"])
        results.append((screen.dashboard.data.to_frame().to_dict(), work["edits"], conflicts))
    assert results[0] == results[1]

    def outcome(kind, label):
        return kind, label if kind == "change" else None

    first, second = ({at: outcome(kind, to) for at, kind, to in side} for side in both)
    disputed = {at for at in first.keys() & second.keys() if first[at] != second[at]}
    ids = [row.who for row in rows] if has_ids else range(len(rows))
    assert {rows[0] for rows, _ in results[0][2]} == {ids[at] for at in disputed}
    applied = {row for edit in results[0][1] for row in edit["rows"]}
    assert applied == {ids[at] for at in (first.keys() | second.keys()) - disputed}


WEEK = [Row(f"r{at}", f"{text} {at}", LABELS[at % 3]) for at, text in enumerate(TEXTS)] + ANCHORS
MADE = [(0, "change", "b"), (1, "remove", None), (2, "rewrite", None), (3, "keep", None)]


@pytest.mark.parametrize("has_ids", [True, False])
def test_what_the_file_already_holds_is_done_and_applies_again_if_it_goes(has_ids):
    first = screen_with(WEEK, has_ids, MADE)
    first.go("Review").press("Add a row")
    first.submit(cell_text="brand new", label="c")
    corrected = first.dashboard.data.to_frame().reset_index(drop=True)
    second = Screen(nbx.dashboard(**options_for(WEEK, has_ids) | {"source": corrected}))
    second.open_work("work.json", saved(first))
    assert "1 decision carried over, 4 already in the file, 0 to settle" in second.message
    assert second.dashboard.data.to_frame()["text"].tolist() == corrected["text"].tolist()

    third = screen_with(WEEK, has_ids).open_work("work.json", saved(second))
    columns = ["text", "label"]
    assert third.dashboard.data.to_frame()[columns].values.tolist() == (
        corrected[columns].values.tolist()
    )


def test_the_message_counts_the_rows():
    later = [*WEEK[:2], WEEK[3]._replace(label="c"), *WEEK[5:], Row("x", "fresh", "a")][::-1]
    screen = screen_with(later, True).open_work("w.json", saved(screen_with(WEEK, True, MADE)))
    assert "1 new row, 1 changed, 2 gone; 2 decisions carried over, 2 to settle." in screen.message
    screen = screen_with(later, False).open_work("w.json", saved(screen_with(WEEK, False, MADE)))
    assert "1 new row, 1 changed, 2 gone; 2 decisions carried over, 2 to settle." in screen.message


def test_a_row_that_comes_back_gets_its_decision():
    content = saved(screen_with(WEEK, True, MADE[:1]))
    without = screen_with(WEEK[1:], True).open_work("w.json", content)
    assert without.edits() == []
    assert screen_with(WEEK, True).open_work("w.json", saved(without)).edits() == ["Row r0: a → b."]


@pytest.mark.parametrize(
    "change", [{"text": "garbled"}, {"label": "c"}], ids=lambda change: next(iter(change))
)
def test_one_bad_export_does_not_strand_a_decision(change):
    content = saved(screen_with(WEEK, True, MADE[:1]))
    for _ in range(2):
        bad = screen_with([WEEK[0]._replace(**change), *WEEK[1:]], True).open_work("w", content)
        assert (bad.edits(), bad.has("To settle (1)")) == ([], True)
        content = saved(bad)
    mended = screen_with(WEEK, True).open_work("w.json", content)
    assert (mended.edits(), mended.has("To settle")) == (["Row r0: a → b."], False)


def passengers(**columns):
    names = [f"name {at}" for at in range(8)]
    table = {"name": names, "deck": list("xxxxyyyy"), "saved": list("aabbaabb"), **columns}
    return pd.DataFrame(table)


@pytest.mark.parametrize(("day", "applied"), [("Monday", 1), ("Friday", 0)])
def test_other_columns_tell_equal_rows_apart_unless_they_all_changed(day, applied):
    first = Screen(nbx.dashboard(passengers(day="Monday"), label="saved", categories="deck"))
    first.visit(1)
    first.relabel(1, "b")
    later = passengers(day=day)[::-1].reset_index(drop=True)
    second = Screen(nbx.dashboard(later, label="saved", categories="deck"))
    assert second.open_work("w.json", saved(first)).edits() == ["Row 6: a → b."] * applied
    assert second.has("To settle (1)") != applied


def test_a_number_is_the_same_in_another_notation(write):
    lines = [f"{size},5;{'ab'[size % 2]}" for size in range(1, 30)]
    first = Screen(nbx.dashboard(write("\n".join(["size;y", *lines])), label="y", numbers="size"))
    first.relabel(1, "a")
    later = pd.DataFrame({"size": [size + 0.5 for size in range(29, 0, -1)]})
    later["y"] = ["ab"[int(size) % 2] for size in later["size"]]
    second = Screen(nbx.dashboard(later, label="y", numbers="size"))
    assert second.open_work("w.json", saved(first)).edits() == ["Row 28: b → a."]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda table: table.rename(columns={"text": "body"}), "the column 'text'"),
        (lambda table: table.rename(columns={"label": "team"}), "the column 'label'"),
        (lambda table: table.assign(text=table.text + " again"), "no row in common"),
    ],
)
def test_other_data_is_refused(change, reason, write):
    path = write(saved(screen_with(WEEK, True, MADE)), "work.json")
    table = change(pd.DataFrame(WEEK))
    with pytest.raises(nbx.NbxError, match=reason):
        nbx.explainer(table, label=table.columns[-1], text=table.columns[1], id="who", work=path)


def tickets():
    texts = itertools.product(
        ["card", "refund", "crash", "login"], ["now", "today", "again"], "abcde"
    )
    table = pd.DataFrame({"text": [f"{a} {b} {c * 3}" for a, b, c in texts]})
    team = table.text.str.contains("card|refund").map({True: "billing", False: "tech"})
    return table.assign(site=["x", "y", "y"] * 20, team=team)


@pytest.fixture
def week_one(write):
    """Work with a relabelled row, a left-out column, a chosen model and both rules."""
    path = write(tickets().to_csv(index=False), "one.csv")
    screen = Screen(nbx.dashboard(path, label="team", text="text", model="logistic")).wait()
    screen.relabel(1, "tech")
    screen.option("Threshold", "30")
    screen.go("Model").set("Cut-off", "85")
    screen.press("Use this cut-off")
    return write(saved(screen), "work.json")


def test_python_predicts_with_the_edits_the_model_and_the_rules(week_one, write):
    later = tickets()[::-1]
    path, before = write(later.to_csv(index=False), "two.csv"), week_one.read_bytes()
    model = nbx.explainer(path, label="team", work=week_one)
    by_hand = later.assign(team=later.team.mask(later.index == 0, "tech"))
    expected = nbx.explainer(by_hand, label="team", text="text", model="logistic", threshold=0.3)
    answers = model.predict(["card now", "hello"])
    assert model.name == "logistic"
    assert answers.probability.tolist() == pytest.approx(
        expected.predict(["card now", "hello"]).probability.tolist()
    )
    assert answers["needs a person"].tolist() == ["no", "yes"]
    assert week_one.read_bytes() == before


def test_arguments_win_over_the_work(week_one):
    given = {"model": "naive-bayes", "threshold": 0.6, "text": "text", "categories": "site"}
    model = nbx.explainer(tickets(), label="team", work=week_one, **given)
    assert (model.name, model.explain({"text": "card"}).to_dict()["threshold"]) == (
        "naive-bayes",
        0.6,
    )
    assert "site" in model.information
    assert model.data.to_frame().team[0] == "tech"


def test_decisions_to_settle_are_skipped_with_a_warning(week_one):
    with pytest.warns(UserWarning, match="1 decision to settle is skipped"):
        model = nbx.explainer(tickets()[1:], label="team", work=week_one)
    assert model.data.to_frame().team.tolist() == tickets().team[1:].tolist()


def test_work_that_is_not_there_is_an_error_and_is_not_made(tmp_path):
    with pytest.raises(nbx.NbxError, match="no saved work"):
        nbx.explainer(tickets(), label="team", work=tmp_path / "work.json")
    assert list(tmp_path.iterdir()) == []


def test_the_commands_take_work(week_one, write, capsys):
    data = str(write(tickets().to_csv(index=False), "two.csv")), "--label", "team"
    given = *data, "--work", str(week_one)
    assert main(["predict", *given, "--queries", str(write("text\nhello\n", "new.csv"))]) == 0
    assert capsys.readouterr().out.splitlines()[0].endswith("needs a person")
    assert main(["suspects", *given, "--format", "csv", "--top", "1"]) == 0
    first = capsys.readouterr().out.splitlines()[1]
    assert first.split(",")[0] != "1"  # now the worst label, but it has been decided on
    assert main(["explain", *given, "--row", "1", "--format", "json"]) == 0
    assert json.loads(capsys.readouterr().out)["row"]["label"] == "tech"
    assert main(["explain", *given, "--row", "1", "--output", str(week_one)]) == 2
