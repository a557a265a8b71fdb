"""Start Voilà on the dashboard, behind a token: for this machine only, or for a team."""

import errno
import json
import os
import secrets
import signal
import socket
import threading
import webbrowser
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode

from markupsafe import Markup
from tornado.httpserver import HTTPServer
from tornado.ioloop import IOLoop
from tornado.netutil import bind_sockets
from traitlets.config import Config
from voila.app import Voila
from voila.tornado.handler import TornadoVoilaHandler
from voila.tornado.kernel_websocket_handler import VoilaKernelWebsocketHandler

from nbx_widgets.app.connection import Connection
from nbx_widgets.app.entrance import Entrance
from nbx_widgets.app.page import ARGUMENTS_VARIABLE
from nbx_widgets.errors import NbxError
from nbx_widgets.work.autosave import ONE_USER_VARIABLE

LOOPBACK = "127.0.0.1"
_HERE = Path(__file__).parent
NOTEBOOK = _HERE / "dashboard.ipynb"
_REDIRECT = Markup("""<!doctype html>
<meta charset="utf-8">
<meta http-equiv="refresh" content="0; url={0}">
<a href="{0}">Open the dashboard</a>
""")


class Access(NamedTuple):
    host: str | None = None  # None is this machine alone
    most_tabs: int = 25


class _Server(Voila):  # type: ignore[misc]
    port: int

    def init_handlers(self) -> list[tuple[Any, ...]]:
        ours = {TornadoVoilaHandler: Entrance, VoilaKernelWebsocketHandler: Connection}
        return [
            (path, ours.get(handler, handler), *options)
            for path, handler, *options in super().init_handlers()
        ]

    def listen(self) -> None:
        """Bind the port ourselves: Voilà cannot ask for a free one, and tries others in silence."""
        try:
            sockets = bind_sockets(self.port, self.ip)
        except OSError as error:
            self.stop()
            is_port = error.errno in (errno.EADDRINUSE, errno.EACCES)
            what, flag = (f"port {self.port}", "--port") if is_port else (self.ip, "--host")
            raise NbxError(
                f"Cannot listen on {what}: {error.strerror}. "
                f"Choose another with {flag}, or leave it out."
            ) from None
        # This Python's own kernel. One of the same name elsewhere may be too old to encrypt.
        self.kernel_spec_manager.kernel_dirs = []
        HTTPServer(self.app).add_sockets(sockets)
        self.port = sockets[0].getsockname()[1]
        url = self._link()
        self.ioloop = IOLoop.current()
        for name in ("SIGINT", "SIGTERM", "SIGHUP"):
            if hasattr(signal, name):
                signal.signal(getattr(signal, name), self._stop_soon)
        print(f"The dashboard is at {url}  Press Ctrl-C to stop.", flush=True)
        if self.open_browser:
            threading.Thread(
                target=webbrowser.open, args=[self._redirect(url)], daemon=True
            ).start()
        try:
            self.ioloop.start()
        finally:
            self.stop()

    def _link(self) -> str:
        name = socket.gethostname() if self.ip in ("", "0.0.0.0", "::") else self.ip
        query = urlencode({"token": self.identity_provider.token})
        return f"http://{f'[{name}]' if ':' in name else name}:{self.port}/?{query}"

    def _redirect(self, url: str) -> str:
        """Write a file to open in place of the link, which the list of processes would show."""
        path = Path(self.connection_dir, "open.html")  # Voilà removes that folder when it stops
        path.touch(0o600)
        path.write_text(_REDIRECT.format(url), encoding="utf-8")
        return path.as_uri()

    def _stop_soon(self, *_: object) -> None:
        self.ioloop.asyncio_loop.call_soon_threadsafe(self.ioloop.stop)  # type: ignore[attr-defined]


def serve(
    arguments: Mapping[str, object],
    port: int,
    open_browser: bool,
    notebook: Path = NOTEBOOK,
    access: Access = Access(),  # noqa: B008 (it is immutable)
) -> None:
    """Serve `dashboard(**arguments)` until interrupted. Port 0 takes a free one."""
    os.environ[ARGUMENTS_VARIABLE] = json.dumps(arguments)
    os.environ[ONE_USER_VARIABLE] = "yes" if access.host is None else ""
    jupyter_path = [str(_HERE / "jupyter"), os.environ.get("JUPYTER_PATH", "")]
    os.environ["JUPYTER_PATH"] = os.pathsep.join(filter(None, jupyter_path))

    config = Config()
    is_open_to_others = access.host is not None
    config.Voila.update(ip=access.host if is_open_to_others else LOOPBACK, port=port)
    config.Voila.update(open_browser=open_browser, log_level="ERROR")
    config.Voila.token = os.environ.get("JUPYTER_TOKEN") or secrets.token_hex(24)
    # Refusing other Host headers keeps a web page from reaching the data through DNS rebinding.
    config.Voila.tornado_settings = {
        "allow_remote_access": is_open_to_others,
        "most_tabs": access.most_tabs,
    }
    config.VoilaConfiguration.update(template="nbx", file_allowlist=[])
    config.VoilaConfiguration.extension_allowlist = [
        "@jupyter-widgets/jupyterlab-manager",
        "@voila-dashboards/widgets-manager8",
        "anywidget",
        "bqplot",
        "bqscales",
    ]
    # A tab that crashes never says goodbye.
    config.MappingKernelManager.update(cull_idle_timeout=600, cull_interval=60)
    # Any user of the machine can connect to a kernel's ports.
    config.KernelManager.transport_encryption = "required"
    _Server.launch_instance(argv=[str(notebook)], config=config)
