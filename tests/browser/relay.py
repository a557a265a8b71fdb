"""A line between the browser and a server, which can stall and be cut, as a tunnel can."""

import socket
import threading
from contextlib import contextmanager, suppress
from queue import Queue
from urllib.parse import urlsplit

PATIENCE = 60  # seconds


class Lane:
    """One direction of one connection."""

    def __init__(self, source, sink):
        self._source, self._sink = source, sink
        self._allowance = None
        self._held = b""
        self._is_used, self._is_holding = threading.Event(), threading.Event()
        _in_background(self._pass_on)

    def stall(self, after=0):
        """Let `after` more bytes through, and hold the rest. Not even a hang-up gets through."""
        self._allowance = after

    def wait_until_used(self):
        assert self._is_used.wait(PATIENCE)

    def wait_until_holding(self):
        assert self._is_holding.wait(PATIENCE)

    def deliver_late(self):
        with suppress(OSError):
            self._sink.sendall(self._held)

    def _pass_on(self):
        with suppress(OSError):
            while data := self._source.recv(65536):
                self._is_used.set()
                allowed = len(data) if self._allowance is None else min(len(data), self._allowance)
                if self._allowance is not None:
                    self._allowance -= allowed
                self._sink.sendall(data[:allowed])
                if allowed < len(data):
                    self._held += data[allowed:]
                    self._is_holding.set()
        if self._allowance is None:
            _hang_up(self._sink)


class Line:
    def __init__(self, browser, server):
        self._browser, self._server = browser, server
        self.up, self.down = Lane(browser, server), Lane(server, browser)

    def cut(self):
        _hang_up(self._browser, self._server)

    def cut_unknown_to_the_server(self):
        self.up.stall()
        self.down.stall()
        _hang_up(self._browser)

    def close(self):
        self.cut()
        self._browser.close()
        self._server.close()


class Relay:
    def __init__(self, listener, server):
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}/?{server.query}"
        self.websockets_to_refuse = 0
        self.lines = []
        self._websockets, self._last_websocket = Queue(), None
        _in_background(self._accept, listener, server.port)

    def next_websocket(self):
        return self._websockets.get(timeout=PATIENCE)

    def last_websocket(self):
        """The one in use. From here on, `next_websocket` waits for a later one."""
        while not self._websockets.empty():
            self.next_websocket()
        return self._last_websocket

    def _accept(self, listener, server_port):
        with suppress(OSError):
            while True:
                _in_background(self._connect, listener.accept()[0], server_port)

    def _connect(self, browser, server_port):
        with suppress(OSError):
            is_websocket = b"/channels?" in browser.recv(1000, socket.MSG_PEEK)
            if is_websocket and self.websockets_to_refuse:
                self.websockets_to_refuse -= 1
                browser.close()
                return
            line = Line(browser, socket.create_connection(("127.0.0.1", server_port)))
            self.lines.append(line)
            if is_websocket:
                self._last_websocket = line
                self._websockets.put(line)


@contextmanager
def relay_to(url):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        relay = Relay(listener, urlsplit(url))
        try:
            yield relay
        finally:
            _hang_up(listener)
            for line in relay.lines:
                line.close()


def _in_background(work, *arguments):
    threading.Thread(target=work, args=arguments, daemon=True).start()


def _hang_up(*ends):
    for end in ends:
        with suppress(OSError):
            end.shutdown(socket.SHUT_RDWR)
