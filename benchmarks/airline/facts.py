"""Compares what a read gives with what the recorded server gave."""

import json
from typing import Any

from benchmarks.airline.desk import Answer
from benchmarks.airline.loading import moment

SAME, OTHER = "the same facts", "other facts"
WRONG_DAY = "other fares, as the recorded server took a next-day connection's from the first day"


def verdict(call: Any, answer: Answer) -> str:
    if answer.refused:
        return OTHER
    name, recorded = call["name"], json.loads(call["result"])
    if name == "search_onestop_flight":
        return _of_connections(recorded, answer.data["connections"])
    if name == "get_reservation_details":
        is_same = recorded.items() <= _as_recorded(answer.data).items()
    elif name == "get_user_details":
        is_same = _customer(call["arguments"]["user_id"], recorded) == answer.data
    elif name == "search_direct_flight":
        day = call["arguments"]["date"]
        is_same = _same_items([_offer(flight, day) for flight in recorded], answer.data["flights"])
    else:
        # The data has the airports' codes, and not their cities.
        is_same = sorted(recorded) == answer.data["airports"]
    return SAME if is_same else OTHER


def _same_items(recorded: list[Any], given: list[Any]) -> bool:
    return len(recorded) == len(given) and all(item in given for item in recorded)


def _customer(user_id: str, user: Any) -> dict[str, Any]:
    address = {key.replace("province", "state"): part for key, part in user["address"].items()}
    profile = {key: user[key] for key in ("dob", "email", "membership", "saved_passengers")}
    return {
        "profile": {"id": user_id, **user["name"], **profile, "address": address},
        "payment_methods": [
            {key: method.get(key) for key in ("id", "source", "brand", "last_four")}
            | {"balance_usd": method.get("amount")}
            for method in user["payment_methods"].values()
        ],
        "reservations": user["reservations"],
    }


def _as_recorded(given: dict[str, Any]) -> dict[str, Any]:
    return given | {
        "reservation_id": given["id"],
        "user_id": given["customer"],
        "payment_history": given["payments"],
        "flights": [{key: leg[key] for key in leg if key != "status"} for leg in given["legs"]],
    }


def _offer(flight: Any, day: str) -> dict[str, Any]:
    return {
        **{key: flight[key] for key in ("flight_number", "origin", "destination")},
        "date": day,
        "departs": moment(day, flight["scheduled_departure_time_est"]),
        "arrives": moment(day, flight["scheduled_arrival_time_est"]),
        "prices_usd": flight["prices"],
        "seats": flight["available_seats"],
    }


def _of_connections(recorded: Any, given: Any) -> str:
    pairs = [[_offer(flight, flight["date"]) for flight in pair] for pair in recorded]
    if _same_items(pairs, given):
        return SAME
    if _same_items(_without_next_day_fares(pairs), _without_next_day_fares(given)):
        return WRONG_DAY
    return OTHER


def _without_next_day_fares(pairs: Any) -> list[Any]:
    blank = {"prices_usd": None, "seats": None}
    return [[a, b if a["date"] == b["date"] else b | blank] for a, b in pairs]
