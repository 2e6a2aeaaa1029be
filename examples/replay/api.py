"""`python api.py PORT`: a basket, which is empty each time that the server starts."""

import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

basket = {"items": []}


class Api(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(basket).encode())

    def do_POST(self):
        item = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        basket["items"].append(item["name"])
        self.send_response(204)
        self.end_headers()


HTTPServer(("127.0.0.1", int(sys.argv[1])), Api).serve_forever()
