"""A stand-in for the shop's APIs, on loopback, so that the example tools can be tried offline."""

import json
from http.server import BaseHTTPRequestHandler
from typing import Any
from urllib.parse import parse_qsl, urlsplit

EUROS_PER_UNIT = {"EUR": 1.0, "USD": 0.92, "GBP": 1.17}
ARTICLES = [
    {"title": "Why a lamp flickers", "url": "/help/1", "excerpt": "Use a dimmable bulb."},
    {"title": "Returning a lamp", "url": "/help/2", "excerpt": "You have 30 days."},
]
ORDER = {"status": "packed", "tracking": "DE4711", "lines": [{"quantity": 2, "name": "Globe bulb"}]}
TICKETS: list[dict[str, Any]] = []


class ExampleApi(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        if url.path == "/convert":
            rate = EUROS_PER_UNIT[query["from"]] / EUROS_PER_UNIT[query["to"]]
            self._send(200, {"result": round(float(query["amount"]) * rate, 4)})
        elif url.path == "/articles":
            found = [entry for entry in ARTICLES if query["q"].lower() in entry["title"].lower()]
            self._send(200, {"results": found, "next": None})
        elif url.path == "/tickets":
            self._send(
                200, [entry for entry in TICKETS if entry["requester"] == query["requester"]]
            )
        elif url.path.endswith("/orders/1042"):
            self._send(200, ORDER)
        else:
            self._send(404, {"error": "not found"})

    def do_POST(self) -> None:
        ticket = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        TICKETS.append({**ticket, "id": len(TICKETS) + 1, "status": "open"})
        self._send(201, TICKETS[-1])

    def _send(self, status: int, data: object) -> None:
        body = json.dumps(data).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """The demo's own output says what happens."""
