"""Who gets a kernel: a user who opens the dashboard, and no page that merely names its address."""

from tornado.httputil import HTTPHeaders
from voila.tornado.handler import TornadoVoilaHandler

# Not every browser says that a user followed a link. This link is one that we can vouch for.
_REFUSAL = """<!doctype html>
<title>nbx_widgets</title>
<p>Another page sent you here. <a href="/">Open the dashboard</a></p>
"""


class Entrance(TornadoVoilaHandler):  # type: ignore[misc]
    async def get(self, path: str | None = None) -> None:
        if _is_a_visit(self.request.headers):
            await super().get(path)
        else:
            self.set_status(403)
            self.finish(_REFUSAL)


def _is_a_visit(headers: HTTPHeaders) -> bool:
    """By the headers that a browser sets, and that a page cannot. Other clients send none."""
    if "prefetch" in headers.get("Sec-Purpose", ""):
        return False
    if "Sec-Fetch-Site" not in headers:
        return True
    if headers.get("Sec-Fetch-Dest", "document") != "document":  # a frame, an image, a fetch
        return False
    # "same-site" is not ours: it is any other port of this machine.
    is_from_elsewhere = headers["Sec-Fetch-Site"] not in ("none", "same-origin")
    return not is_from_elsewhere or headers.get("Sec-Fetch-User") == "?1"
