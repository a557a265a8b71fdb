"""A tab stays connected, and carries on where it was if its connection does drop."""

import re
import sys
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect

from tests.browser.driving import (
    STARTUP_MS,
    announced,
    open_dashboard,
    press,
    segment,
    serving,
    settled,
    upload,
)
from tests.browser.relay import relay_to

HURRIED = [sys.executable, Path(__file__).with_name("hurried.py"), "serve", "--no-browser"]
FIRST_PLACE = 471
MEGABYTE = 10**6
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


@contextmanager
def quiet(start, log):
    """A server that must have nothing to complain of."""
    with log.open("w") as errors, start(stderr=errors) as server:
        yield server
    assert log.read_text() == ""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with quiet(serving, tmp_path_factory.mktemp("server") / "errors") as (process, url):
        yield psutil.Process(process.pid), url


@pytest.fixture
def relay(server, page):
    with relay_to(server[1]) as relay:
        yield relay
        page.goto("about:blank")  # while it can still release its kernel


@contextmanager
def not_swelling(server):
    def peak():
        status = Path(f"/proc/{server.pid}/status").read_text()
        return 1024 * int(re.search(r"VmHWM:\s*(\d+)", status)[1])

    before, limits = peak(), server.rlimit(psutil.RLIMIT_AS)
    ceiling = server.memory_info().vms + 1000 * MEGABYTE  # so that a failure spares the machine
    server.rlimit(psutil.RLIMIT_AS, (ceiling, limits[1]))
    try:
        yield
    finally:
        server.rlimit(psutil.RLIMIT_AS, limits)
        assert peak() - before < 100 * MEGABYTE


def click_next(page, times):
    page.get_by_role("button", name="Next ›").click(click_count=times)


def expect_steps(page, steps):
    settled(page)
    expect(page.locator(".nbx-place")).to_have_text(f"{FIRST_PLACE + steps} of 2,953")


def test_a_tab_is_kept_while_it_answers_pings_and_dropped_once_it_does_not(page, tmp_path):
    def start(**options):
        return announced(HURRIED, **options)

    with quiet(start, tmp_path / "errors") as (process, url), relay_to(url) as relay:
        open_dashboard(page, relay.url)
        events = map(str.strip, process.stdout)
        for step in range(1, 4):
            assert next(events) == "on_pong"
            click_next(page, 1)
            expect_steps(page, step)
        assert [next(events) for _ in range(8)] == ["on_pong"] * 8
        relay.next_websocket().up.stall()
        assert "on_close" in events


def test_clicks_that_a_cut_loses_are_sent_again(relay, page):
    open_dashboard(page, relay.url)
    line = relay.next_websocket()
    line.up.stall(after=1500)
    click_next(page, 10)
    line.up.wait_until_holding()
    line.cut()
    click_next(page, 2)
    expect_steps(page, 12)


def test_clicks_whose_answers_are_lost_count_once(relay, page):
    with page.expect_websocket(timeout=STARTUP_MS) as opened:
        open_dashboard(page, relay.url)
    line, sent = relay.next_websocket(), count(1)
    line.down.stall(after=3000)
    with opened.value.expect_event(
        "framesent", lambda frame: b"turn" in frame and next(sent) == 20
    ):
        click_next(page, 10)
    line.cut()
    click_next(page, 2)
    expect_steps(page, 12)


def test_a_kernels_idle_time_starts_again_when_its_connection_drops(server, relay, page):
    with page.expect_websocket(timeout=STARTUP_MS) as opened:
        open_dashboard(page, relay.url)
    press(page, "Next ›")
    kernel_url = server[1] + re.search(r"api/kernels/[^/]+", opened.value.url)[0]
    while page.request.get(kernel_url).json()["execution_state"] != "idle":
        pass
    relay.websockets_to_refuse = 100
    time_of_cut = datetime.now(UTC)
    relay.next_websocket().cut()
    while (kernel := page.request.get(kernel_url).json())["connections"]:
        pass
    assert datetime.fromisoformat(kernel["last_activity"]) > time_of_cut


@pytest.mark.parametrize(("direction", "after"), [("up", 700_000), ("down", 0)])
def test_an_upload_carries_on_after_a_cut(relay, page, direction, after):
    open_dashboard(page, relay.url)
    press(page, "Data", exact=True)
    line = relay.next_websocket()
    lane = getattr(line, direction)
    lane.stall(after)
    rows = f"{'win cash now ' * 10},spam\n{'team lunch today ' * 10},ham\n" * 5_000
    upload(page, "Open your own file", "mail.csv", f"text,label\n{rows}".encode())
    lane.wait_until_holding()
    line.cut()
    press(page, "Explain this data")
    expect(page.locator(".nbx-summary")).to_contain_text("10,000 training rows · 2 labels · 6 feat")


@on_linux
def test_a_connection_that_is_replaced_does_not_swell_the_server(server, relay, page):
    open_dashboard(page, relay.url)
    line = relay.next_websocket()
    with not_swelling(server[0]):
        line.up.stall(after=100)
        click_next(page, 1)
        line.up.wait_until_holding()
        line.cut_unknown_to_the_server()
        relay.next_websocket().down.wait_until_used()  # the server has given the old one up
        line.up.deliver_late()
        click_next(page, 3)
        expect_steps(page, 4)


@on_linux
def test_a_tab_whose_first_connection_fails_does_not_swell_the_server(server, relay, page):
    relay.websockets_to_refuse = 1  # the tab then tries again in Jupyter's older format
    page.goto(relay.url, wait_until="commit")
    relay.next_websocket()
    with not_swelling(server[0]):
        segment(page, 0, 0).wait_for()
        click_next(page, 3)
        expect_steps(page, 3)
