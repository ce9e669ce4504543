"""Loads the benchmark's JSON files into the tables of `specs/schema.sql`."""

import json
import sqlite3
from datetime import date, timedelta
from pathlib import Path
from typing import Any

SPECS = Path(__file__).parent / "specs"


def empty_database() -> sqlite3.Connection:
    database = sqlite3.connect(":memory:")
    database.executescript((SPECS / "schema.sql").read_text())
    return database


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def read_lines(path: Path) -> list[Any]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def load(folder: Path) -> sqlite3.Connection:
    database = empty_database()
    for flight in read_json(folder / "flights.json").values():
        _add_flight(database, flight)
    for user_id, user in read_json(folder / "users.json").items():
        _add_customer(database, user_id, user)
    for reservation in read_json(folder / "reservations.json").values():
        _add_reservation(database, reservation)
    database.commit()
    return database


def _insert(database: sqlite3.Connection, table: str, **row: Any) -> None:
    values = [json.dumps(v) if isinstance(v, dict | list) else v for v in row.values()]
    marks = ", ".join("?" * len(row))
    database.execute(f"insert into {table} ({', '.join(row)}) values ({marks})", values)


def moment(day: str, clock: str) -> str:
    """Join a date and a scheduled time, which ends in `+1` if it is on the next day."""
    clock, _, days = clock.partition("+")
    return f"{date.fromisoformat(day) + timedelta(int(days or 0))}T{clock}"


def _add_flight(database: sqlite3.Connection, flight: Any) -> None:
    for day, facts in flight["dates"].items():
        key = {"flight_number": flight["flight_number"], "date": day}
        _insert(
            database,
            "flights",
            **key,
            origin=flight["origin"],
            destination=flight["destination"],
            departs=moment(day, flight["scheduled_departure_time_est"]),
            arrives=moment(day, flight["scheduled_arrival_time_est"]),
            status=facts["status"],
        )
        for cabin, price in facts.get("prices", {}).items():
            seats = facts["available_seats"][cabin]
            _insert(database, "fares", **key, cabin=cabin, price=price, seats=seats)


def _add_customer(database: sqlite3.Connection, user_id: str, user: Any) -> None:
    columns = ["dob", "email", "membership", "address", "saved_passengers"]
    _insert(database, "customers", id=user_id, **user["name"], **{c: user[c] for c in columns})
    for method in user["payment_methods"].values():
        row = {"balance" if key == "amount" else key: value for key, value in method.items()}
        _insert(database, "payment_methods", customer=user_id, **row)


def _add_reservation(database: sqlite3.Connection, reservation: Any) -> None:
    row = dict(reservation)
    code, legs, payments = row.pop("reservation_id"), row.pop("flights"), row.pop("payment_history")
    _insert(database, "reservations", id=code, customer=row.pop("user_id"), **row)
    for position, leg in enumerate(legs):
        facts = {key: leg[key] for key in ("flight_number", "date", "price")}
        _insert(database, "legs", reservation=code, position=position, **facts)
    for payment in payments:
        _insert(database, "payments", reservation=code, **payment)
