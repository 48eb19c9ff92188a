"""A TCP link on loopback that can be cut."""

import random
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Self

HOST = "127.0.0.1"

# Below the ports that the kernel hands out, and those that the server scripts choose.
_unused_ports = random.sample(range(2000, 10000), 8000)


def free_port() -> int:
    while True:
        port = _unused_ports.pop()
        with suppress(OSError), socket.create_server((HOST, port)):
            return port


def _shut(*sockets: socket.socket) -> None:
    for each in sockets:
        with suppress(OSError):  # The other end was first.
            each.shutdown(socket.SHUT_RDWR)


class Link:
    """Passes each connection to `port` on to `target`, while it is entered."""

    def __init__(self, target: int) -> None:
        self.port = free_port()
        self._target = target
        self._flowing = threading.Event()
        self._flowing.set()
        self._sockets: set[socket.socket] = set()

    def __enter__(self) -> Self:
        self._listen()
        return self

    def __exit__(self, *_: object) -> None:
        self._hang_up()

    @contextmanager
    def refusing(self) -> Iterator[None]:
        """Ends every connection, and takes no new one."""
        self._hang_up()
        try:
            yield
        finally:
            self._listen()

    @contextmanager
    def silent(self) -> Iterator[None]:
        """Keeps connections open and passes nothing. What was sent meanwhile arrives afterwards."""
        self._flowing.clear()
        try:
            yield
        finally:
            self._flowing.set()

    def _listen(self) -> None:
        self._listener = socket.create_server((HOST, self.port))
        self._acceptor = threading.Thread(target=self._accept, daemon=True)
        self._acceptor.start()

    def _hang_up(self) -> None:
        _shut(self._listener)
        self._acceptor.join()
        _shut(*self._sockets.copy())

    def _accept(self) -> None:
        with self._listener, suppress(OSError):  # It was shut.
            while True:
                client, _ = self._listener.accept()
                self._sockets.add(client)
                threading.Thread(target=self._serve, args=[client], daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        with client, suppress(OSError), socket.create_connection((HOST, self._target)) as server:
            replies = threading.Thread(target=self._copy, args=[server, client], daemon=True)
            replies.start()
            self._copy(client, server)
            replies.join()
        self._sockets.discard(client)

    def _copy(self, source: socket.socket, sink: socket.socket) -> None:
        buffer = memoryview(bytearray(1 << 18))
        with suppress(OSError):  # Either end has gone.
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while size := source.recv_into(buffer):
                self._flowing.wait()
                sink.sendall(buffer[:size])
        self._flowing.wait()
        _shut(source, sink)
