"""Relays TCP between two loopback ports and counts the bytes, those of TLS included."""

import select
import socket
import socketserver
import threading
from contextlib import suppress
from urllib.parse import urlsplit


class CountingRelay(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, link: str) -> None:
        super().__init__(("127.0.0.1", 0), socketserver.BaseRequestHandler)
        self.target_port = urlsplit(link).port
        self.link = link.replace(f":{self.target_port}/", f":{self.server_address[1]}/")
        self.counted = {"up": 0, "down": 0}
        self.lock = threading.Lock()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def finish_request(self, request: socket.socket, client_address: object) -> None:
        with socket.create_connection(("127.0.0.1", self.target_port)) as server, suppress(ConnectionError):
            routes = {request: (server, "up"), server: (request, "down")}
            for end in routes:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while ready := select.select(list(routes), [], [], 120)[0]:
                data = ready[0].recv(1 << 16)
                if not data:
                    return
                target, direction = routes[ready[0]]
                with self.lock:
                    self.counted[direction] += len(data)
                target.sendall(data)

    def server_close(self) -> None:
        self.shutdown()
        super().server_close()
