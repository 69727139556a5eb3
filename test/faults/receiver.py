"""Adds the body of each POST to out/posted, and answers each GET with in.csv. It listens on
loopback, names its port in the file `port`, and ends with the program that started it."""

import os
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path


class Receiver(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        body = Path("in.csv").read_bytes()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_POST(self) -> None:
        size = int(self.headers["Content-Length"])
        body = self.rfile.read(size)
        if len(body) == size:
            with open("out/posted", "ab") as posted:
                posted.write(body)
        self.send_response(204)
        self.end_headers()


def main() -> None:
    parent = os.getppid()
    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.timeout = 0.2
        Path("port.part").write_text(str(server.server_port))
        os.rename("port.part", "port")
        while os.getppid() == parent and parent != 1:
            server.handle_request()


if __name__ == "__main__":
    main()
