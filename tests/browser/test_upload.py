import pytest
from playwright.sync_api import expect

from tests.browser.driving import choose, expect_data, open_data, press, settled, upload
from tests.browser.samples import long_mail

pytestmark = pytest.mark.xdist_group("screen")

AWKWARD = ["a<b&c", "$5 and $6", "=1+1", "<img src=x onerror=alert(1)>"]


def test_an_upload_past_jupyters_message_limit_loads_after_a_refused_one(proteins, tmp_path):
    page, huge, large = proteins, tmp_path / "huge.csv", tmp_path / "mail.csv"
    with huge.open("wb") as file:
        file.truncate(501_000_000)
    open_data(page)
    chooser = page.locator(".nbx-file input").first
    chooser.set_input_files(huge)
    expect(page.get_by_role("alert")).to_contain_text("over the limit of 500 MB")
    expect(page.locator(".nbx-title")).to_have_text("E. coli proteins")

    assert large.write_bytes(long_mail(7_400)) > 11_000_000
    chooser.set_input_files(large)
    expect(page.locator(".nbx-label-counts .nbx-chip")).to_contain_text(["3,700", "3,700"])
    press(page, "Explain this data")
    expect_data(page, "7,400 training rows · 2 labels · 6 features")


def test_users_text_stays_text(screen):
    page, markup = screen, screen.locator(".nbx :is(img, mjx-container)")
    table = f"tags\tlabel\n{';'.join(AWKWARD)}\t{AWKWARD[1]}\n" + f"x\t{AWKWARD[3]}\n" * 2
    table += f"{';'.join(AWKWARD)}\t{AWKWARD[1]}\n"
    open_data(page)
    upload(page, "Open your own file", "<b>.tsv", table.encode())
    choose(page, "Kind of tags", "List of tokens")
    expect(markup).to_have_count(0)
    press(page, "Explain this data")
    expect(page.locator(".nbx-title")).to_have_text("<b>.tsv")
    expect(page.locator(".nbx-word")).to_have_text(AWKWARD)
    press(page, "All labels", "tab")
    expect(page.locator(".nbx-graph .nbx-wrapped")).to_have_text([AWKWARD[1], AWKWARD[3]])
    for strip in (".nbx-strip", ".nbx-pages"):
        for tab in page.locator(strip).get_by_role("tab").all():
            tab.click()
            settled(page)
            expect(markup).to_have_count(0)
            expect(page.get_by_role("alert")).to_have_count(0)
