"""Answers a JSON array of items with an array of their stock, on a port of 127.0.0.1."""

import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

STOCK = {"kettle": 4}


class Stock(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        items = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        body = json.dumps([STOCK.get(item) for item in items]).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


HTTPServer(("127.0.0.1", int(sys.argv[1])), Stock).serve_forever()
