"""Opens the approval inbox on sample refunds: `python -m examples.inbox`."""

import importlib
import json
import os
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

SPECS = Path(__file__).parent / "refunds/specs"
ITEMS = {
    1042: "Arc floor lamp",
    1077: "Pendant light, brass",
    1103: "Desk lamp",
    1118: "Chandelier",
}
REFUNDS = [
    ("lena", 1042, 89.0, "It was delivered twice."),
    ("omar", 1077, 64.5, "The shade is the wrong colour."),
    ("mei", 1103, 120.0, "The switch broke on the first day."),
    ("jonas", 1118, 349.9, "Three of the glass arms arrived cracked.\nI have sent photos."),
]


class Billing(BaseHTTPRequestHandler):
    """Stands in for both services. Its first receipt fails, so that there is a draft to resume."""

    receipts = 0

    def do_GET(self) -> None:
        self._answer(200, {"item": ITEMS[int(self.path.rpartition("/")[2])], "refundable": 400})

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        if self.path.endswith("/receipt"):
            Billing.receipts += 1
            if Billing.receipts == 1:
                self._answer(429, {"error": "Too many mails. Try again in a minute."})
                return
        self._answer(200, {"id": f"R-{body.get('order')}"})

    def _answer(self, status: int, data: Any) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(data).encode())

    def log_message(self, *args: Any) -> None:
        pass


def add_sample_drafts(package: Any) -> None:
    ids = []
    for user, number, amount, reason in REFUNDS:
        with package.context(user_id=user):
            args = {"number": number, "amount": amount, "reason": reason}
            ids.append(package.TOOLS["refund_order"].call_sync(args).draft_id)
            package.drafts.approve_sync(ids[-1])
    package.drafts.approve_sync(ids[0], user="priya", scopes=["finance"])


def main() -> None:
    server = ThreadingHTTPServer(("127.0.0.1", 0), Billing)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}"
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(BILLING_BASE_URL=url, CHAT_BASE_URL=url, no_proxy="*")
        os.environ.update(BILLING_TOKEN="demo-token", TOOLC_STORE=f"{folder}/store.db")
        toolc = Path(sys.executable).with_name("toolc")
        subprocess.run([toolc, "build", SPECS, "-o", "refund_tools"], cwd=folder, check=True)
        sys.path.insert(0, folder)
        add_sample_drafts(importlib.import_module("refund_tools"))
        inbox = [sys.executable, "-m", "refund_tools.hosts.approvals", "--user", "priya"]
        with subprocess.Popen([*inbox, *sys.argv[1:]], cwd=folder) as process:
            try:
                process.wait()
            except KeyboardInterrupt:
                process.terminate()


if __name__ == "__main__":
    main()
