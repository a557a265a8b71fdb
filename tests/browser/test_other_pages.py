"""A user who opens the dashboard gets a kernel, until they leave. Other pages get none."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, quote, urlsplit

import pytest
from playwright.sync_api import expect

from tests.browser.driving import STARTUP_MS, control, expect_dashboard, expect_ended, place, press

pytestmark = pytest.mark.xdist_group("servers")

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
def page(new_page, server):
    """It has the cookie that a visit leaves, which other pages' requests then carry too."""
    with new_page() as page:
        assert page.request.get(server.url.replace("?", "api/kernels/0-0-0-0-0?")).status != 403
        yield page


def expect_working(tab):
    before = place(tab)
    press(tab, "Next row")
    assert place(tab) == before + 1


def try_to_close(tab):
    """The warning that the browser gives."""
    with tab.expect_event("dialog") as warning:
        tab.close(run_before_unload=True)
    assert warning.value.type == "beforeunload"
    return warning.value


@pytest.mark.parametrize("host", HOSTS)
@pytest.mark.parametrize("way", UNASKED)
def test_another_page_starts_no_kernel(server, other_page, page, host, way):
    process, url = server.process, server.root
    kernels = set(process.children())
    # A browser reports an answer that the page may not read as a failure.
    ending = "requestfailed" if way in UNREADABLE else "response"
    with page.expect_event(ending, lambda event: event.url == url):
        page.goto(other_page(host, UNASKED[way].format(url=url)), wait_until="commit")
    if way in NAVIGATIONS:
        page.wait_for_url(url)
    assert set(process.children()) <= kernels


def test_the_address_bars_guess_starts_no_kernel(server, page):
    process, url = server.process, server.root
    kernels = set(process.children())
    headers = {"Sec-Fetch-Site": "none", "Sec-Purpose": "prefetch;prerender"}
    assert page.request.get(url, headers=headers).status == 403
    assert set(process.children()) <= kernels


def test_each_visit_has_a_kernel_of_its_own_until_its_tab_closes(server, other_page, page):
    known = set(server.process.children())

    def kernel_of(tab):
        expect_dashboard(tab)
        (kernel,) = set(server.process.children()) - known
        known.add(kernel)
        return kernel

    # By a link that is clicked, and its reload.
    linked, sent = page.context.new_page(), page.context.new_page()
    linked.goto(other_page("localhost", f'<a href="{server.root}">Dashboard</a>'))
    linked.get_by_role("link").click(timeout=STARTUP_MS)
    first_kernel = kernel_of(linked)
    linked.reload(timeout=STARTUP_MS)
    linked_kernel = kernel_of(linked)
    expect_ended(first_kernel)

    # A user who was sent by a script is one click away.
    script = UNASKED["script"].format(url=server.root)
    sent.goto(other_page("localhost", script), wait_until="commit")
    sent.get_by_role("link", name="Open the dashboard").click(timeout=STARTUP_MS)
    sent_kernel = kernel_of(sent)

    for tab in (linked, sent, sent):
        expect_working(tab)
    assert place(sent) == place(linked) + 1
    press(sent, "Review", "tab")
    press(sent, "Accept")
    expect(sent.get_by_text("Not saved")).to_be_visible()
    expect(linked.get_by_text("Not saved")).to_have_count(0)

    # Unsaved edits warn, and staying keeps the kernel.
    try_to_close(sent).dismiss()
    press(sent, "Undo")
    expect(control(sent, "No edits yet", "heading")).to_be_visible()
    press(sent, "Redo")
    with sent.expect_event("close"):
        try_to_close(sent).accept()
    expect_ended(sent_kernel)
    expect_working(linked)
    with linked.expect_event("close"):
        linked.close(run_before_unload=True)
    expect_ended(linked_kernel)


def test_a_client_that_is_no_browser_gets_the_dashboard(server, page):
    assert "widget-view" in page.request.get(server.url, timeout=STARTUP_MS).text()
