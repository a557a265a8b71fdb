"""`nbx`, with the clock of its pings running fast. It prints each pong and each disconnection."""

import sys

from jupyter_server.base import websocket
from jupyter_server.services.kernels.websocket import KernelWebsocketHandler

from nbx_widgets.app.server import _Server
from nbx_widgets.cli import main

SPEED = 50


def hurried_start(server, start=_Server.start):
    websocket.WS_PING_INTERVAL /= SPEED
    for name in server.tornado_settings:
        if "_ping_" in name:
            server.tornado_settings[name] /= SPEED
    start(server)


def announce(name):
    method = getattr(KernelWebsocketHandler, name)

    def announced(*arguments):
        print(name, flush=True)
        return method(*arguments)

    setattr(KernelWebsocketHandler, name, announced)


if __name__ == "__main__":
    _Server.start = hurried_start
    announce("on_pong")
    announce("on_close")
    sys.exit(main())
