import csv
import errno
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import nbx_widgets as nbx
from nbx_widgets.app import server
from nbx_widgets.cli import main
from tests.ui.screen import Screen

MAIL = "text,label\nwin cash,spam\nteam lunch,ham\nteam win,ham\n"
DOUBTFUL = """id,text,label
a,win cash,=1+1
b,win cash prize,=1+1
c,cash prize,=1+1
@d,win cash prize,ham
e,team lunch,ham
f,team lunch today,ham
g,lunch today,ham
"""


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command among a few files, and gives its status, output and errors."""
    monkeypatch.chdir(tmp_path)
    Path("mail.csv").write_text(MAIL)
    Path("doubtful.csv").write_text(DOUBTFUL)
    Path("queries.txt").write_text("cash, now\nlunch\n")
    Path("mixed.csv").write_text("size,colour,y\n1,red,10\n2,blue,2\n")
    return lambda command, *more: (main([*command.split(), *more]), *capsys.readouterr())


@pytest.fixture
def served(monkeypatch):
    calls = []
    monkeypatch.setattr(server, "serve", lambda arguments, *_, **__: calls.append(arguments))
    return calls


def test_json_holds_the_hand_worked_probability_and_notes_go_apart(run):
    status, out, err = run("explain mail.csv --label label --smoothing 1 --format json --query", "")
    result = json.loads(out)
    assert (status, result["favourite"], result["training_rows"]) == (0, "ham", 3)
    assert result["probabilities"]["spam"] == pytest.approx(128 / 371)
    assert "version" in result
    assert err.startswith("Note: The columns' kinds were inferred (text: text)")


def test_text_gives_the_verdict_and_what_was_ignored(run):
    status, out, _ = run("explain mail.csv --label label --query", "cash zzz")
    assert status == 0
    assert "3 training rows" in out
    assert "\nspam, " in out
    assert "never seen them: zzz" in out


def test_a_row_is_held_out(run):
    out = run("explain doubtful.csv --label label --id id --row @d --format json")[1]
    assert json.loads(out)["favourite"] == "=1+1"


def test_a_query_of_several_columns(run):
    out = run("explain mixed.csv --label y --query size=1 --query COLOUR=red --format json")[1]
    assert json.loads(out)["favourite"] == 10


def test_queries_give_one_result_a_row(run):
    command = "explain mail.csv --label label --queries queries.txt"
    lines = run(command)[1].splitlines()
    assert [line.split(",")[0] for line in lines] == ["query 1: spam", "query 2: ham"]
    results = json.loads(run(f"{command} --format json")[1])
    assert [result["favourite"] for result in results] == ["spam", "ham"]


def test_users_text_cannot_steer_the_terminal(run):
    Path("odd.csv").write_text(
        "text,y\nwin cash,[red]a\x1b[2J\nwin now,[red]a\x1b[2J\nteam win,b\n"
    )
    for command in ("explain --query cash", "suspects"):
        out = run(f"{command} odd.csv --label y")[1]
        assert "[red]a" in out
        assert "\x1b" not in out


def test_suspects_as_csv_are_ranked_and_safe_in_a_spreadsheet(run):
    out = run("suspects doubtful.csv --label label --id id --format csv")[1]
    header, *rows = csv.reader(io.StringIO(out))
    assert header == ["id", "label", "suggested", "score"]
    assert (len(rows), rows[0][:3]) == (7, ["'@d", "ham", "'=1+1"])
    scores = [float(row[3]) for row in rows]
    assert scores == sorted(scores, reverse=True)
    assert scores[0] > 0 > scores[-1]


def test_suspects_as_json_and_text(run):
    command = "suspects doubtful.csv --label label --text text --top 1"
    result = json.loads(run(f"{command} --format json")[1])
    [row] = result["suspects"]
    assert (result["version"], row["id"], row["suggested"]) == (1, 4, "=1+1")
    out = run(command)[1]
    assert "win cash prize" in out
    assert "lunch" not in out


@pytest.mark.parametrize("command", ["explain --row 1", "suspects --format csv"])
def test_output_goes_to_a_file_but_never_to_an_input(run, command):
    command += " mail.csv --label label --queries queries.txt"
    assert run(f"{command} --output result")[:2] == (0, "")
    assert Path("result").read_text(encoding="utf-8") == run(command)[1]
    Path("link").hardlink_to("mail.csv")
    for target in ("mail.csv", "./link", "queries.txt"):
        before = Path(target).read_text()
        status, _, err = run(f"{command} --output {target}")
        assert (status, Path(target).read_text()) == (2, before)
        assert "overwrite" in err


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("explain gone.csv --label y --row 1", "Cannot open"),
        ("explain . --label y --row 1", "Cannot open"),
        ("explain mail.csv --label lable --row 1", "Did you mean 'label'"),
        ("explain mail.csv --row 1", "Name the column to predict"),
        ("explain mail.csv --label label", "either --query"),
        ("explain mail.csv --label label --text text --row 9", "no row with the id"),
        ("explain mail.csv --label label --row 1 --smoothing x", "not a valid float"),
        ("explain mail.csv --label label --row 1 --link text=ftp://a/{}", "http://"),
        ("explain mail.csv --label label --text text --row 1 --output no/out", "Cannot write"),
        ("explain mixed.csv --label y --numbers size --query big", "holds numbers"),
        ("explain mail.csv --demo proteins --row 1", "not both"),
        ("explain --row 1", "Give a FILE"),
        ("suspects", "Give a FILE"),
        ("suspects mail.csv --label label --top 0", "--top"),
        ("serve --label y", "no FILE"),
        ("serve mail.csv --label label --work mail.csv", "not saved work"),
        ("serve mail.csv --label label --work gone/work.json", "no such folder"),
        ("serve --work work.json --no-autosave", "Give one of them"),
        ("serve mail.csv --label label --text text --test mixed.csv", "test set lacks"),
        ("serve mail.csv --label label --text text --test gone.csv", "Cannot open"),
        ("explian", "No such command"),
    ],
)
def test_an_error_is_one_line_and_a_failure(run, served, command, message):
    status, out, err = run(command)
    assert (status, out, served) == (2, "", [])
    [line] = err.splitlines()
    assert line.startswith("Error: ")
    assert message in line


def test_serve_passes_absolute_paths(run, served):
    assert run("serve mail.csv --label label --test doubtful.csv --work w.json")[0] == 0
    paths = {"source": str(Path.cwd() / "mail.csv"), "test": str(Path.cwd() / "doubtful.csv")}
    assert served == [{**paths, "label": "label", "work": str(Path.cwd() / "w.json")}]


def test_the_installed_command_runs_a_demo():
    command = [Path(sys.executable).with_name("nbx"), "explain", "--demo", "proteins"]
    done = subprocess.run([*command, "--row", "b0697", "--format", "json"], capture_output=True)
    assert json.loads(done.stdout)["favourite"] == "Inorganic ion transport and metabolism"


@pytest.mark.parametrize(("form", "start"), [("html", "<!DOCTYPE html>"), ("svg", "<svg ")])
def test_a_page_or_a_figure_holds_the_hand_worked_probability(run, form, start):
    command = f"explain mail.csv --label label --smoothing 1 --format {form} --output out --query"
    assert run(command, "")[:2] == (0, "")
    written = Path("out").read_text("utf-8")
    assert written.lstrip().startswith(start)
    assert f"ham, {1 - 128 / 371:.1%}" in written
    status, _, err = run(f"explain mail.csv --label label --queries queries.txt --format {form}")
    assert (status, "--row" in err) == (2, True)


def test_a_network_demo_is_explained_but_has_no_suspects(run):
    result = json.loads(run("explain --demo diabetes --row 5 --format json")[1])
    assert result["baseline"] + sum(result["contributions"].values()) == pytest.approx(
        result["output"]
    )
    assert run("suspects --demo diabetes")[0] == 2


def test_what_serve_passes_on_opens_a_dashboard_with_its_test_set(run, served):
    Path("test.csv").write_text("Label;Text\nspam;cash\nspam;lunch\n")
    assert run("serve mail.csv --label label --test test.csv")[0] == 0
    screen = Screen(nbx.dashboard(**json.loads(json.dumps(served[0]))))
    assert "1 of 2." in screen.go("Model").texts("score")[1]


def test_a_column_left_out_of_a_query_gets_a_note_and_an_error_gets_none(run):
    assert "leaves out colour" in run("explain mixed.csv --label y --query size=1")[2]
    status, _, err = run("explain mixed.csv --label y --query red")
    assert (status, err.count("\n")) == (2, 1)


def test_the_options_for_reading_a_file(run):
    rows = "a~b~c~d\nx~y~z~w\nтекст~day~n~y\nда~01/02/2024~1.500~p\nнет~02/01/2024~2~q\nну~~~?\n"
    Path("odd").write_bytes(f"{rows}~~~Total\n".encode("cp1251"))
    status, out, _ = run(
        "explain odd --label y --text текст --dates day --numbers n --row 1 --format json "
        "--header-row 3 --delimiter ~ --encoding cp1251 --keep-every-row --month-first "
        "--decimal , --missing-labels N/A,? --missing-labels p"
    )
    explanation = json.loads(out)
    assert (status, explanation["label_sizes"]) == (0, {"q": 1, "Total": 1})
    assert {own["description"] for own in explanation["focus"]} >= {"day = 2024-02-01", "n = 2"}


def test_a_failed_write_leaves_the_earlier_file_and_nothing_else(run, monkeypatch):
    def fail(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    Path("out.csv").write_text("earlier")
    before = sorted(Path().iterdir())
    monkeypatch.setattr(os, "fsync", fail)
    status, _, error = run("suspects doubtful.csv --label label --format csv --output out.csv")
    assert (status, error) == (2, "Error: Cannot write out.csv: No space left on device.\n")
    assert (Path("out.csv").read_text(), sorted(Path().iterdir())) == ("earlier", before)


def test_an_output_keeps_its_permissions_and_its_link(run):
    Path("private.csv").touch(0o600)
    Path("link.csv").symlink_to("private.csv")
    assert run("suspects doubtful.csv --label label --format csv --output link.csv")[0] == 0
    assert Path("link.csv").is_symlink()
    assert Path("private.csv").read_text().startswith("id,label")
    assert Path("private.csv").stat().st_mode & 0o777 == 0o600


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux's always-full device")
def test_standard_output_on_a_full_disk_is_one_line(run):
    command = [Path(sys.executable).with_name("nbx"), "suspects", "mail.csv", "--label", "label"]
    with Path("/dev/full").open("w") as full:
        result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert result.returncode == 2
    assert result.stderr == "Error: Cannot write the result: No space left on device.\n"


def test_an_endless_word_is_clipped(run):
    Path("long.csv").write_text(f"text,label\nwin {'x' * 100_000},spam\nteam lunch,ham\n")
    status, out, _ = run("explain long.csv --label label --row 1")
    assert (status, "x…" in out, len(out) < 10_000) == (0, True, True)


def test_escape_codes_reach_a_file_but_not_a_terminal(run, monkeypatch):
    Path("codes.csv").write_text(DOUBTFUL.replace("ham", "\x1b[2Jham"))
    command = "suspects codes.csv --label label --format csv"
    assert "\x1b[2Jham" in run(command)[1]
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert "\x1b" not in (out := run(command)[1])
    assert "[2Jham" in out
