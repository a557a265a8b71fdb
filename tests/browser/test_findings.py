"""From a finding to its rows and its fix."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.driving import open_data, press, upload
from tests.problems import customers, tickets, with_leak, with_refunds

pytestmark = pytest.mark.xdist_group("screen")


def open_file(page, name, table):
    open_data(page)
    upload(page, "Open your own file", name, table.to_csv(index=False).encode())
    press(page, "Explain this data")


def test_a_leak_leads_to_ignore_and_the_truer_score(screen):
    open_file(screen, "customers.csv", with_leak(customers()))
    press(screen, "Model", "tab")
    finding, score = screen.locator(".nbx-finding").first, screen.locator(".nbx-figure-big")
    expect(finding).to_contain_text("“status” may give the answer away")
    promised = re.search(r"without it the model gets (\d+)%", finding.inner_text())[1]
    assert int(promised) < 92  # as 8% of the labels are wrong
    expect(score).to_have_text(re.compile("99%|100%"))

    press(finding, "Ignore it")
    expect(score).to_have_text(f"{promised}%")
    expect(screen.locator(".nbx-assessment")).to_contain_text("It can be left to decide")
    expect(screen.locator(".nbx-assessment")).not_to_contain_text("status")


def test_a_new_kind_on_predict_leads_to_its_rows(screen):
    open_file(screen, "tickets.csv", tickets())
    press(screen, "Predict", "tab")
    upload(
        screen, "Upload a file", "new.csv", with_refunds(refunds=12).to_csv(index=False).encode()
    )
    press(screen, "Predict these rows")
    finding = screen.locator(".nbx-finding")
    expect(finding).to_contain_text("“refund” is in 0 of the 400 training rows")

    press(finding, "See the 12 rows")
    rows = screen.locator(".nbx-listed .nbx-row")
    expect(rows).to_have_text([re.compile("refund.*unknown")] * 12)
    press(screen, "Back to Predict")
    expect(finding).to_be_visible()
