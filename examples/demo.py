"""Calls the example project's tools as a model would: `python -m examples.demo`."""

import json
import os
import sqlite3
import tempfile
import threading
from contextlib import closing
from http.server import HTTPServer
from pathlib import Path
from typing import Any

from examples.api import ExampleApi
from generated import TOOLS, Result, context, drafts


def show(action: str, result: Result) -> Result:
    print(f"\n> {action}\n{result.text}")
    return result


def call(name: str, **args: Any) -> Result:
    return show(f"{name} {json.dumps(args)}", TOOLS[name].call_sync(args))


def make_stock_database(folder: Path) -> Path:
    examples = Path(__file__).parent
    with closing(sqlite3.connect(folder / "stock.db")) as database:
        for script in (examples.parent / "specs/data/stock.sql", examples / "stock_rows.sql"):
            database.executescript(script.read_text("utf-8"))
    return folder / "stock.db"


def main() -> None:
    server = HTTPServer(("127.0.0.1", 0), ExampleApi)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}"
    with tempfile.TemporaryDirectory() as folder, context(user_id="u-7"):
        os.environ.update(FX_BASE_URL=url, SHOP_BASE_URL=url, DESK_BASE_URL=url, no_proxy="*")
        os.environ.update(SHOP_TOKEN="demo-token", DESK_TOKEN="demo-token")
        os.environ["TOOLC_STORE"] = f"{folder}/store.db"
        call("fx_convert", from_currency="USD", to_currency="EUR", amount=10)
        call("fx_convert", from_currency="usd", to_currency="EUR", ammount=10)
        call("shipping_price", country="FR", weight_kg=3.3)
        call("check_bulb_fits", lamp_model="arc", bulb_model="flood")
        call("order_status", number=1042)
        os.environ["STOCK_DATABASE"] = str(make_stock_database(Path(folder)))
        call("find_in_stock", words="bulb", order="cheapest")
        call("search_articles", q="flicker")
        draft = call("create_ticket", subject="Lamp flickers").draft_id
        show("the customer confirms", drafts.approve_sync(draft))
        show("the customer confirms again", drafts.approve_sync(draft))
        call("list_my_tickets")
    print("\nTo open the approval inbox on some sample refunds, run: make inbox")


if __name__ == "__main__":
    main()
