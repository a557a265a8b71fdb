"""A booster from a file: from its wrong prediction to the row behind it, and a retrained model."""

import re

import joblib
import numpy as np
import pandas as pd
from playwright.sync_api import expect
from sklearn.ensemble import GradientBoostingClassifier

from tests.browser.driving import enter, expect_row, open_dashboard, press, search, serving, settled


def loans():
    """Small loans are repaid. The first row is labelled wrongly, and the second is just like it."""
    amounts = np.concatenate([[4, 4.1], np.arange(1, 4, 0.3), np.arange(5, 20, 0.5)]).round(1)
    table = pd.DataFrame({"amount": amounts, "outcome": np.where(amounts < 10, "repaid", "lost")})
    table.loc[0, "outcome"], table.loc[1, "outcome"] = "lost", None
    return table


def test_from_a_wrong_prediction_to_a_retrained_booster(page, tmp_path):
    known = loans().dropna()
    booster = GradientBoostingClassifier(n_estimators=30, random_state=0)
    joblib.dump(booster.fit(known[["amount"]], known.outcome), tmp_path / "model.joblib")
    loans().to_csv(tmp_path / "loans.csv", index=False)
    arguments = "loans.csv", "--label", "outcome", "--model", "model.joblib"
    with serving(*arguments, cwd=tmp_path) as (_, url):
        open_dashboard(page, url)
        enter(page, "Find a row", "amount = 4.1")
        expect_row(page, 2)
        expect(page.locator(".nbx-answer")).to_have_text("lost")
        press(page, "Most influential", "tab")
        expect(page.locator(".nbx-panel td.nbx-id").first).to_have_text("1")
        press(page, "Retrain without")
        expect(page.locator(".nbx-trial")).to_contain_text("the model now says repaid")
        expect(page.locator(".nbx-answer")).to_have_text("lost")

        press(page, re.compile("^Change row 1:"))
        press(page.locator(".nbx-finder"), "repaid")
        if page.locator(".nbx-behind").count():  # on a slow machine, it waits to be asked
            press(page, "Retrain", exact=True)
        settled(page)
        expect(page.locator(".nbx-answer")).to_have_text("repaid")
        expect(page.locator(".nbx-verdict")).to_contain_text("before your edits: lost")
        page.goto("about:blank")


def test_advice_for_a_declined_customer_from_a_slice_works_on_the_saved_booster(page, tmp_path):
    random = np.random.default_rng(0)
    X = pd.DataFrame({"age": random.integers(20, 70, 300), "income": random.integers(10, 90, 300)})
    y = np.where(X.income + random.normal(0, 20, 300) > 55, "approved", "declined")
    booster = GradientBoostingClassifier(n_estimators=20, random_state=0).fit(X, y)
    joblib.dump(booster, tmp_path / "model.joblib")
    X.assign(decision=y).to_csv(tmp_path / "customers.csv", index=False)
    arguments = "customers.csv", "--label", "decision", "--model", "model.joblib"
    with serving(*arguments, cwd=tmp_path) as (_, url):
        open_dashboard(page, url)
        press(page, "Model", "tab")
        expect(page.locator(".nbx-score")).to_contain_text("rows that a copy of it had not seen")
        search(page, "Only some rows", "age > 40")
        press(page, re.compile("labelled approved, predicted declined"))
        press(page, re.compile("^Explain row"))
        row = int(page.locator(".nbx-subject h2").inner_text().split()[1]) - 1
        customer = X.iloc[[row]]
        assert (customer.age.item() > 40, booster.predict(customer)[0]) == (True, "declined")
        expect(page.locator(".nbx-answer")).to_have_text("declined")

        press(page, "What would change it?", "tab")
        press(page, "Try it as a what-if")
        expect(page.locator(".nbx-answer")).to_have_text("approved")
        fields = {name: page.get_by_role("textbox", name=name, exact=True) for name in X}
        advised = pd.DataFrame([{name: float(own.input_value()) for name, own in fields.items()}])
        assert booster.predict(advised)[0] == "approved"
        page.goto("about:blank")
