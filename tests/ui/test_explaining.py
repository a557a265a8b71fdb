import pandas as pd
import pytest

import nbx_widgets as nbx
from tests.ui.screen import Screen, messages, on_messages


def test_the_worked_example_is_on_screen():
    screen = on_messages()
    screen.ask(text="win lunch zzz")
    assert screen.texts("sentence")[0].startswith("ham, 90.5%: 9.6 times likelier than spam")
    assert screen.texts("probability") == ["90.5%", "9.5%"]
    assert screen.texts("ignored") == ["zzzignored"]
    assert (
        "(+1.84) + absent features (+1.01) + prior (+0.41) = total gain +3.26 bits"
        in screen.texts("equation")[0]
    )


def test_the_cut_off_hides_small_gains():
    screen = on_messages()
    screen.ask(text="win lunch")
    screen.set("Cut-off", "0,85")
    assert screen.texts("label-row")[2:] == ["✓lunch(P)+2.17", "✓prize(A)+1.26", "✓cash(A)+0.91"]


def test_the_focus_holds_still_and_keeps_its_colours_while_toggling():
    screen = on_messages()
    screen.ask(text="win lunch")
    legend = [key.replace("(P)", "(A)") for key in screen.texts("key")]
    screen.press("lunch", "chips")
    assert [key.replace("(P)", "(A)") for key in screen.texts("key")] == legend
    expected = screen.dashboard.explainer.explain("win").probabilities
    assert screen.dashboard.explanation.probabilities.to_dict() == pytest.approx(expected.to_dict())


def test_an_eleventh_focus_feature_is_refused():
    words = [f"w{number}" for number in range(12)]
    frame = pd.DataFrame({"text": [" ".join(words), "w0", "w1", "w2"], "label": list("abab")})
    screen = Screen(nbx.dashboard(frame, label="label", text="text"))
    for word in words:
        screen.set("Search all features", word)
        if screen.find(word, "features")[1][1]["aria-checked"] == "false":
            screen.press(word, "features")
        if screen.message:
            break
    assert "Up to 10 features" in screen.message
    assert "10 (up to 10)" in screen.text("selector")


def test_an_application_supplies_its_own_sources():
    def homologs(row):
        return [
            nbx.Source("Homolog", f"like {row['text']}", ["win", "zzz"], "https://example.org/1"),
            nbx.Source("Unsafe", "", [], "javascript:alert(1)"),
        ]

    screen = Screen(nbx.dashboard(messages(), label="label", text="text", trace=homologs))
    screen.press("Data trace")
    assert screen.texts("source")[0] == "Homolog ↗like win cashwinzzzignored"
    assert [n[1]["href"] for _, n in screen.nodes() if n[0] == "a"] == ["https://example.org/1"]


def test_a_number_as_label_is_named_with_its_column():
    frame = messages().assign(label=lambda rows: (rows.label == "spam").astype(int))
    screen = Screen(
        nbx.dashboard(frame.rename(columns={"label": "Spam"}), label="Spam", text="text")
    )
    screen.ask(text="win lunch")
    assert screen.texts("sentence")[0].startswith("Spam = 0, 90.5%")


def test_without_a_kernel_there_is_a_picture():
    bundle = on_messages().dashboard._repr_mimebundle_()
    assert "application/vnd.jupyter.widget-view+json" in bundle
    assert "Row 1 is labelled spam" in bundle["image/svg+xml"]


def test_a_query_with_nothing_known_gets_a_warning_and_no_record():
    screen = on_messages()
    screen.ask(text="zzz")
    assert "little to go on" in screen.text("record")


def test_a_what_if_that_flips_the_label_does_not_contradict_the_row():
    screen = on_messages()  # held out, "win cash" is taken for ham
    screen.press("Why not?")
    screen.press("Try it as a what-if")
    assert "without the what-if, the model disagrees" in screen.text("standing")
    assert screen.text("sentence").startswith("What ifspam")
    assert "prize (P)" in screen.text("legend").replace("(P)", " (P)")
