from playwright.sync_api import expect

from tests.browser.driving import choose, press, upload

AWKWARD = ["a<b&c", "$5 and $6", "=1+1", "<img src=x onerror=alert(1)>"]


def test_an_upload_past_jupyters_message_limit_loads_after_a_refused_one(proteins, tmp_path):
    page, huge = proteins, tmp_path / "huge.csv"
    with huge.open("wb") as file:
        file.truncate(501_000_000)
    press(page, "Data", exact=True)
    page.locator(".nbx-file input").first.set_input_files(huge)
    expect(page.get_by_role("alert")).to_contain_text("over the limit of 500 MB")
    expect(page.locator(".nbx-title")).to_have_text("E. coli proteins")

    rows = f"{'win cash now ' * 10},spam\n{'team lunch today ' * 10},ham\n" * 36_000
    assert len(rows) > 11_000_000
    upload(page, "Open your own file", "mail.csv", f"text,label\n{rows}".encode())
    press(page, "Explain this data")
    expect(page.locator(".nbx-summary")).to_contain_text("72,000 training rows · 2 labels · 6 feat")


def test_users_text_stays_text(proteins):
    page = proteins
    table = f"tags\tlabel\n{';'.join(AWKWARD)}\t{AWKWARD[1]}\n" + f"x\t{AWKWARD[3]}\n" * 2
    table += f"{';'.join(AWKWARD)}\t{AWKWARD[1]}\n"
    press(page, "Data", exact=True)
    upload(page, "Open your own file", "<b>.tsv", table.encode())
    choose(page, "Kind of tags", "List of tokens")
    press(page, "Explain this data")
    expect(page.locator(".nbx-title")).to_have_text("<b>.tsv")
    expect(page.locator(".nbx-graph .nbx-wrapped")).to_have_text([AWKWARD[1], AWKWARD[3]])
    chips = page.locator(".nbx-switches .nbx-chip").all_inner_texts()
    assert sorted("".join(chip.split()) for chip in chips) == sorted(
        "✓" + "".join(token.split()) for token in AWKWARD
    )
    for tab in page.get_by_role("tab").all_inner_texts():
        press(page, tab, "tab")
        expect(page.locator(".nbx :is(img, mjx-container)")).to_have_count(0)
