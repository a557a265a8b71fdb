"""A tab stays connected, and carries on where it was if its connection does drop."""

import re
import signal
import sys
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect

from tests.browser.driving import (
    announced,
    control,
    expect_dashboard,
    expect_data,
    expect_ended,
    is_encrypted,
    open_dashboard,
    open_data,
    open_demo,
    place,
    press,
    settled,
    until,
    upload,
)
from tests.browser.relay import relay_to
from tests.browser.samples import FIRST_PLACE, long_mail

pytestmark = pytest.mark.xdist_group("servers")

HURRIED = [sys.executable, Path(__file__).with_name("hurried.py"), "serve", "--no-browser"]
MEGABYTE = 10**6
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


@pytest.fixture(scope="module")
def relayed(server, new_page):
    """One tab goes through every cut."""
    with relay_to(server.url) as relay, new_page() as page:
        websockets = []
        page.on("websocket", lambda websocket: websockets.append(websocket))
        open_dashboard(page, relay.url)
        yield page, relay, websockets


@pytest.fixture
def connected(server, relayed):
    """The tab on the demo's first row, the relay, and the websocket that it uses now."""
    page, relay, websockets = relayed
    relay.websockets_to_refuse = 0
    open_demo(page, "proteins")
    earlier = server.errors.read_text()
    yield page, relay, websockets[-1]
    assert server.errors.read_text() == earlier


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
    control(page, "Next row").click(click_count=times)


def expect_steps(page, steps):
    settled(page)
    expect(page.locator(".nbx-place")).to_have_text(f"{FIRST_PLACE + steps} of 4,166")


def test_a_tab_is_kept_only_while_it_answers_pings_and_ctrl_c_ends_its_kernel(page, tmp_path):
    errors, command = tmp_path / "errors", [*HURRIED, "--demo", "diabetes"]
    with (
        errors.open("w") as log,
        announced(command, stderr=log) as (process, url),
        relay_to(url) as relay,
    ):
        open_dashboard(page, relay.url)
        expect(page.locator(".nbx-title")).to_have_text("Pima diabetes")
        events, start = map(str.strip, process.stdout), place(page)
        for step in range(1, 4):
            assert next(events) == "on_pong"
            press(page, "Next row")
            assert place(page) == start + step
        assert [next(events) for _ in range(8)] == ["on_pong"] * 8
        relay.next_websocket().up.stall()
        assert "on_close" in events

        server = psutil.Process(process.pid)
        assert is_encrypted(server)
        kernels = server.children()
        server.send_signal(signal.SIGINT)
        expect_ended(server, *kernels)
    assert [line for line in errors.read_text().splitlines() if not line.startswith("Note:")] == []


def test_clicks_that_a_cut_loses_are_sent_again(connected):
    page, relay, _ = connected
    line = relay.last_websocket()
    line.up.stall(after=1500)
    click_next(page, 10)
    line.up.wait_until_holding()
    line.cut()
    click_next(page, 2)
    expect_steps(page, 12)


def test_clicks_whose_answers_are_lost_count_once(connected):
    page, relay, websocket = connected
    line, sent = relay.last_websocket(), count(1)
    line.down.stall(after=3000)
    with websocket.expect_event("framesent", lambda frame: b"turn" in frame and next(sent) == 20):
        click_next(page, 10)
    line.cut()
    click_next(page, 2)
    expect_steps(page, 12)


def test_a_lost_connection_is_said_and_afterwards_the_page_is_true(connected):
    page, relay, _ = connected
    line, lost = relay.last_websocket(), page.locator(".nbx-lost")
    press(page, "Next row")
    shown = page.locator(".nbx-explain").text_content()
    press(page, "Previous row")
    relay.websockets_to_refuse = 100
    line.down.stall()  # the kernel takes the click, and every update that it sends is lost
    click_next(page, 1)
    line.down.wait_until_holding()
    line.cut()
    expect(lost).to_contain_text("The connection is lost")
    relay.websockets_to_refuse = 0
    expect(lost).to_have_count(0)
    expect_steps(page, 1)
    expect(page.locator(".nbx-explain")).to_have_text(shown)


@pytest.mark.parametrize(("direction", "after"), [("up", 700_000), ("down", 0)])
def test_an_upload_carries_on_after_a_cut(connected, direction, after):
    page, relay, _ = connected
    open_data(page)
    settled(page)
    line = relay.last_websocket()
    lane = getattr(line, direction)
    lane.stall(after)
    upload(page, "Open your own file", "mail.csv", long_mail(1_000))
    lane.wait_until_holding()
    line.cut()
    press(page, "Explain this data")
    expect_data(page, "1,000 training rows · 2 labels · 6 features")


@on_linux
def test_a_connection_that_is_replaced_does_not_swell_the_server(server, connected):
    page, relay, _ = connected
    line = relay.last_websocket()
    with not_swelling(server.process):
        line.up.stall(after=100)
        click_next(page, 1)
        line.up.wait_until_holding()
        line.cut_unknown_to_the_server()
        relay.next_websocket().down.wait_until_used()  # the server has given the old one up
        line.up.deliver_late()
        click_next(page, 3)
        expect_steps(page, 4)


def test_a_kernels_idle_time_starts_again_when_its_connection_drops(server, connected):
    page, relay, websocket = connected
    path = re.search(r"api/kernels/[^/]+", websocket.url)[0]
    kernel_url = server.url.replace("?", f"{path}?")

    def kernel():
        return page.request.get(kernel_url).json()

    until(lambda: kernel()["execution_state"] == "idle")
    relay.websockets_to_refuse = 100
    time_of_cut = datetime.now(UTC)
    relay.last_websocket().cut()
    until(lambda: not kernel()["connections"])
    assert datetime.fromisoformat(kernel()["last_activity"]) > time_of_cut


# The last of the tests that share the relay, whose latest websocket is then another tab's.
@on_linux
def test_a_tab_whose_first_connection_fails_does_not_swell_the_server(server, connected):
    page, relay = connected[0].context.new_page(), connected[1]
    relay.last_websocket()
    relay.websockets_to_refuse = 1  # the tab then tries again in Jupyter's older format
    page.goto(relay.url, wait_until="commit")
    relay.next_websocket()
    with not_swelling(server.process):
        expect_dashboard(page)
        click_next(page, 3)
        expect_steps(page, 3)
