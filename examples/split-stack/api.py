"""`python api.py PORT` serves a JSON API; `python api.py seed` fills its database."""

import json
import os
import sqlite3
import sys
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def query(sql):
    with closing(sqlite3.connect(os.environ["DATABASE"])) as database, database:
        return database.execute(sql).fetchall()


class Teas(BaseHTTPRequestHandler):
    def do_GET(self):
        rows = query("SELECT name FROM teas") if self.path == "/teas" else []
        self.send_response(200 if self.path in ("/teas", "/healthz") else 404)
        self.send_header("Content-Type", "application/json")
        self.send_header("Access-Control-Allow-Origin", os.environ["CORS_ORIGIN"])
        self.end_headers()
        self.wfile.write(json.dumps([name for (name,) in rows]).encode())


if sys.argv[1] == "seed":
    query("CREATE TABLE teas (name TEXT)")
    query("INSERT INTO teas VALUES ('Assam'), ('Sencha')")
else:
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Teas).serve_forever()
