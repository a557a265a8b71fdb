"""Only a user who opens the dashboard gets a kernel. Other pages cannot have one started."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, quote, urlsplit

import psutil
import pytest
from playwright.sync_api import expect

from tests.browser.driving import STARTUP_MS, serving

# To a browser, another port of 127.0.0.1 is the same site, and localhost is another site.
HOSTS = ["127.0.0.1", "localhost"]
UNASKED = {
    "image": '<img src="{url}">',
    "frame": '<iframe src="{url}"></iframe>',
    "fetch": '<script>fetch("{url}", {{ mode: "no-cors" }})</script>',
    "prefetch": '<link rel="prefetch" href="{url}">',
    "refresh": '<meta http-equiv="refresh" content="0; url={url}">',
    "script": '<script>location = "{url}"</script>',
}
UNREADABLE = ("image",)
NAVIGATIONS = ("refresh", "script")


class Echo(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write("".join(parse_qs(urlsplit(self.path).query).get("html", [])).encode())

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def other_page():
    """The address of a page with some HTML."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Echo) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield lambda host, html: f"http://{host}:{server.server_port}/?html={quote(html)}"
        server.shutdown()


@pytest.fixture(scope="module")
def server():
    with serving() as (process, url):
        yield psutil.Process(process.pid), url


def expect_dashboard(page):
    expect(page.locator(".nbx-sentence")).to_be_visible(timeout=STARTUP_MS)


@pytest.mark.parametrize("host", HOSTS)
@pytest.mark.parametrize("way", UNASKED)
def test_another_page_starts_no_kernel(server, other_page, page, host, way):
    process, url = server
    kernels = set(process.children())
    # A browser reports an answer that the page may not read as a failure.
    ending = "requestfailed" if way in UNREADABLE else "response"
    with page.expect_event(ending, lambda event: event.url == url):
        page.goto(other_page(host, UNASKED[way].format(url=url)), wait_until="commit")
    if way in NAVIGATIONS:
        page.wait_for_url(url)
    assert set(process.children()) <= kernels


def test_the_address_bars_guess_starts_no_kernel(server, page):
    process, url = server
    kernels = set(process.children())
    headers = {"Sec-Fetch-Site": "none", "Sec-Purpose": "prefetch;prerender"}
    assert page.request.get(url, headers=headers).status == 403
    assert set(process.children()) <= kernels


def test_a_clicked_link_and_its_reload_open_the_dashboard(server, other_page, page):
    page.goto(other_page("localhost", f'<a href="{server[1]}">Dashboard</a>'))
    page.get_by_role("link").click()
    expect_dashboard(page)
    page.reload()
    expect_dashboard(page)


def test_a_user_who_was_sent_by_a_script_is_one_click_away(server, other_page, page):
    page.goto(other_page("localhost", UNASKED["script"].format(url=server[1])), wait_until="commit")
    page.get_by_role("link", name="Open the dashboard").click()
    expect_dashboard(page)


def test_a_client_that_is_no_browser_gets_the_dashboard(server, page):
    assert "widget-view" in page.request.get(server[1], timeout=STARTUP_MS).text()
