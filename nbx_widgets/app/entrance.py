"""Who gets a kernel: a user with the token who opens the dashboard, while there is room."""

import asyncio
from typing import ClassVar

from jupyter_server.auth.decorator import allow_unauthenticated
from tornado.httputil import HTTPHeaders
from voila.tornado.handler import TornadoVoilaHandler

_TRIES, _PAUSE_SECONDS = 25, 0.2
_PAGE = """<!doctype html>
<meta charset="utf-8">
<title>nbx_widgets</title>
<p style="max-width: 36em; margin: 20vh auto; font: 17px/1.5 system-ui, sans-serif">{}</p>
"""
# Not every browser says that a user followed a link. This link is one that we can vouch for.
_FROM_ELSEWHERE = 'Another page sent you here. <a href="/">Open the dashboard</a>'
_NO_TOKEN = (
    "This dashboard opens only from its whole link, which ends in a token. "
    "Ask whoever started it for the link. It changes when the server is started again."
)
_FULL = (
    "The dashboard is open in as many tabs as it allows. Close one, or wait until someone has "
    'finished, and <a href="/">try again</a>. Whoever started it can allow more with --max-tabs.'
)


class Entrance(TornadoVoilaHandler):  # type: ignore[misc]
    _entering: ClassVar[set["Entrance"]] = set()  # let in, but with no kernel yet

    @allow_unauthenticated  # so as to say what is missing; Voilà checks the token again
    async def get(self, path: str | None = None) -> None:
        if not self.current_user:
            self._refuse(403, _NO_TOKEN)
        elif not _is_a_visit(self.request.headers, self.token_authenticated):
            self._refuse(403, _FROM_ELSEWHERE)
        elif not path and not await self._has_room():
            self._refuse(503, _FULL)
        else:
            self._entering.add(self)
            try:
                await super().get(path)
            finally:
                self._entering.discard(self)

    async def _has_room(self) -> bool:
        """Wait a little for room, as a tab that reloads is only just giving its kernel up."""
        for _ in range(_TRIES):
            tabs = len(self.kernel_manager.list_kernel_ids()) + len(self._entering)
            if tabs < self.settings["most_tabs"]:
                return True
            await asyncio.sleep(_PAUSE_SECONDS)
        return False

    def write(self, chunk: str) -> None:
        """Voilà writes nothing until it has started the kernel."""
        self._entering.discard(self)
        super().write(chunk)

    def _refuse(self, status: int, reason: str) -> None:
        self.set_status(status)
        self.finish(_PAGE.format(reason))


def _is_a_visit(headers: HTTPHeaders, has_token: bool) -> bool:
    """Tell a user's visit by headers that a page cannot set. Only browsers send them."""
    if "prefetch" in headers.get("Sec-Purpose", ""):
        return False
    if "Sec-Fetch-Site" not in headers:
        return True
    if headers.get("Sec-Fetch-Dest", "document") != "document":  # a frame, an image, a fetch
        return False
    # "same-site" is not ours: it is any other port of this machine.
    is_from_elsewhere = headers["Sec-Fetch-Site"] not in ("none", "same-origin")
    # A page that knows the token, as our redirect file does, is no stranger. A cookie proves less.
    return not is_from_elsewhere or has_token or headers.get("Sec-Fetch-User") == "?1"
