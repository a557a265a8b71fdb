"""A program written against a release keeps getting that release's answers."""

import json
from pathlib import Path

import pytest

from tests.released.program import PARTS, plain

RECORDED = json.loads(Path(__file__).with_name("answers.json").read_text())


def leaves(answer, path=""):
    if not isinstance(answer, dict | list) or not answer:
        return {path: repr(answer) if isinstance(answer, dict | list) else answer}
    items = answer.items() if isinstance(answer, dict) else enumerate(answer)
    return {at: leaf for key, own in items for at, leaf in leaves(own, f"{path}/{key}").items()}


@pytest.mark.parametrize("part", PARTS)
def test_the_answers_of_a17200a(part, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert leaves(plain(part())) == pytest.approx(leaves(RECORDED[part.__name__]), abs=1e-6)
