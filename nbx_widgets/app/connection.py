"""The websocket between a tab and its kernel."""

import asyncio
from datetime import UTC, datetime
from typing import Any

from jupyter_server.services.kernels.websocket import KernelWebsocketHandler
from tornado.websocket import WebSocketClosedError, WebSocketProtocol, WebSocketProtocol13


class Connection(KernelWebsocketHandler):
    """A websocket that keeps Jupyter's two message formats apart.

    One format read as the other claims millions of parts. So this does not build on Voilà's
    handler, which reads every binary message as the newer format. All that it adds is to hide the
    notebook's code, and ours is no secret.
    """

    def close(self, code: int | None = None, reason: str | None = None) -> None:
        """Hang up at once. The server only closes a connection whose tab has stopped answering.

        Tornado would wait for the tab to agree, but forget the format meanwhile. Jupyter would
        then take messages that are still on their way for the older format.
        """
        if self.ws_connection:
            self.ws_connection.on_connection_close()

    def on_close(self) -> None:
        """Count this as activity, or a long idle kernel could be culled before its tab is back."""
        self.connection.kernel_manager.last_activity = datetime.now(UTC)
        super().on_close()  # type: ignore[no-untyped-call]

    def write_message(
        self, message: bytes | str | dict[str, Any], binary: bool = False
    ) -> asyncio.Future[None]:
        """Send, without a traceback for each message that a dropped connection loses."""
        try:
            written = super().write_message(message, binary)
        except WebSocketClosedError as error:
            written = asyncio.Future()
            written.set_exception(error)
        written.add_done_callback(lambda done: done.cancelled() or done.exception())
        return written

    def get_websocket_protocol(self) -> WebSocketProtocol | None:
        """Leave pings to Jupyter. Tornado would send its own, and warn about Jupyter's timeout."""
        protocol = super().get_websocket_protocol()
        if isinstance(protocol, WebSocketProtocol13):
            protocol.params.ping_interval = None
        return protocol
