"""Replays a task's calls, and says what state they leave."""

import json
import sqlite3
from dataclasses import dataclass
from typing import Any

from benchmarks.airline.desk import Answer, Desk

LEFT_OUT = {"think", "calculate", "transfer_to_human_agents"}
# New reservations and certificates get random ids, so the state is read without them.
STATE = [
    """select customer, origin, destination, flight_type, cabin, total_baggages, nonfree_baggages,
    insurance, status = 'cancelled' from reservations order by rowid""",
    """select r.rowid, value ->> 'first_name', value ->> 'last_name', value ->> 'dob'
    from reservations r, json_each(passengers) order by 1, key""",
    """select r.rowid, flight_number, date, price
    from legs join reservations r on r.id = reservation order by 1, position""",
    """select r.rowid, payment_id, amount
    from payments p join reservations r on r.id = reservation order by 1, p.id""",
    "select customer, source, balance from payment_methods order by rowid",
]


@dataclass
class Replay:
    # Each call as it was recorded, with the tool's answer.
    calls: list[tuple[Any, Answer]]
    state: list[Any]

    @property
    def refusals(self) -> list[str]:
        return [f"{call['name']}: {answer.text}" for call, answer in self.calls if answer.refused]


def replay(desk: Desk, start: sqlite3.Connection, calls: list[Any]) -> Replay:
    calls = [call for call in calls if call["name"] not in LEFT_OUT]
    answers, new_ids = [], dict[str, str]()
    with desk.conversation(start):
        customer = _customer(desk, calls)
        if customer:
            desk.call("get_user_details", {"user_id": customer})
        for call in calls:
            for arguments in _attempts(desk, call, customer, new_ids):
                answer = desk.call(call["name"], arguments)
                if not answer.refused:
                    break
            answers.append((call, answer))
            if call["name"] == "book_reservation" and answer.data and was_accepted(call):
                recorded_id = json.loads(call["result"])["reservation_id"]
                new_ids[recorded_id] = answer.data["reservation_id"]
    return Replay(answers, [desk.rows(query) for query in STATE])


def was_accepted(call: Any) -> bool:
    return "result" in call and not call["result"].startswith("Error")


def _customer(desk: Desk, calls: list[Any]) -> str | None:
    """Find whom the calls are about, as the recordings lack what the customer said."""
    for call in calls:
        code = call["arguments"].get("reservation_id")
        if "user_id" in call["arguments"]:
            return str(call["arguments"]["user_id"])
        if owners := desk.rows("select customer from reservations where id = ?", code):
            return str(owners[0][0])
    return None


def _attempts(
    desk: Desk, call: Any, customer: str | None, new_ids: dict[str, str]
) -> list[dict[str, Any]]:
    """Fit a call to these tools. An argument that it lacks gets the most lenient value."""
    arguments = dict(call["arguments"])
    if call["name"] != "get_user_details":
        arguments.pop("user_id", None)
    if arguments.get("reservation_id") in new_ids:
        arguments["reservation_id"] = new_ids[arguments["reservation_id"]]
    if "flights" in arguments:
        keys = ("flight_number", "date")
        arguments["flights"] = [{key: leg[key] for key in keys} for leg in arguments["flights"]]
    if call["name"] == "cancel_reservation":
        arguments["reason"] = "health"
    if call["name"] == "send_certificate":
        trips = desk.rows("select id from reservations where customer = ?", customer)
        return [{**arguments, "reservation_id": code} for [code] in trips]
    return [arguments]
