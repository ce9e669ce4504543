"""What the tests of the store share: a spec, plain SQL, processes, and a faulty network."""

import asyncio
import importlib
import os
import socket
import sqlite3
import subprocess
import sys
import threading
import time
import uuid
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

import pytest

from toolc.pipeline.importer import runtime_module

SPEC = """
name: shop
context: {user_id: {type: string}, token: {type: string}}
services:
  api: {idempotency_key: X-Once, retry: {attempts: 1}, auth: {bearer: {context: token}, optional: true}}
tools:
  order:
    description: Order it.
    args: {n: {type: integer}, note: {type: string, default: ""}}
    request: {service: api, post: /orders, json: {n: "{n}", note: "{note}"}}
    result: Ordered {n}.
  pay:
    description: Pay it.
    confirm: Pay {bill.total} EUR
    limits: {per_day: 1}
    steps:
      - {request: {service: api, get: /bill}, as: bill}
      - request: {service: api, post: /pay, json: {to: "{bill.account}"}}
  ping: {description: Ping it., limits: {per_day: 100}, request: {service: api, get: /ping}}
  free: {description: Ping it., request: {service: api, get: /ping}}
"""
BILL = {"json": {"total": 5, "account": "A"}}
postgres_only = pytest.mark.parametrize("store", ["postgresql"], indirect=True)


@contextmanager
def scratch_database(url):
    import psycopg

    name = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(url, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
        try:
            yield f"{url.rpartition('/')[0]}/{name}"
        finally:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


def sql(store, statement):
    with connect(store) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None


def status(package, id):
    return asyncio.run(package.drafts.get(id)).status


def start(code, count=1):
    """Start processes that begin together, once each has loaded the package."""
    code = f"from generated import *\nprint(flush=True)\ninput()\n{code}"
    children = [
        subprocess.Popen(
            [sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        for _ in range(count)
    ]
    for child in children:
        child.stdout.readline()
    for child in children:
        child.stdin.write("\n"), child.stdin.flush()
    return children


def direct(url):
    """Under .ci/pgbouncer a package goes through the pooler, and a test's own SQL goes around it."""
    server = os.environ.get("TOOLC_TEST_POSTGRES_DIRECT")
    return f"{server.rpartition('/')[0]}/{url.rpartition('/')[2]}" if server else url


def connect(store):
    if "://" in store:
        return closing(importlib.import_module("psycopg").connect(direct(store), autocommit=True))
    return closing(sqlite3.connect(store, timeout=30, isolation_level=None))


@contextmanager
def holding(store, *statements):
    """Keep a transaction open, as another program might."""
    with connect(store) as connection:
        for statement in statements:
            connection.execute(statement)
        yield


def eventually(holds):
    give_up = time.monotonic() + 30
    while not holds():
        assert time.monotonic() < give_up, "It never came true."
        time.sleep(0.02)


def shorten(package, module, **constants):
    """Make the store's waits shorter in one imported package."""
    vars(runtime_module(package, f"store.{module}")).update(constants)


class Relay:
    """Stands between a package and PostgreSQL.

    `meddle(link, data)` sees what a client sends, which goes on unless it returns true.
    """

    def __init__(self, url):
        self._port = urlsplit(url).port
        self._door = socket.create_server(("127.0.0.1", 0))
        self.url = url.replace(f":{self._port}/", f":{self._door.getsockname()[1]}/")
        self.links, self.is_down = [], False
        self.meddle = lambda link, data: False
        threading.Thread(target=self._accept, daemon=True).start()

    def go_down(self):
        self.is_down = True
        for link in self.links:
            hang_up(link.client, link.server)

    def close(self):
        self.go_down()
        hang_up(self._door)
        self._door.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                client = self._door.accept()[0]
                if self.is_down:
                    client.close()
                    continue
                link = Link(client, socket.create_connection(("127.0.0.1", self._port)))
                self.links.append(link)
                threading.Thread(target=self._forward, args=(link,), daemon=True).start()
                threading.Thread(target=self._answer, args=(link,), daemon=True).start()

    def _forward(self, link):
        with link.client, link.server, suppress(OSError):
            link.server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := link.client.recv(65536):
                if not self.meddle(link, data):
                    link.server.sendall(data)
                link.last = data
            hang_up(link.server)

    def _answer(self, link):
        with suppress(OSError):
            link.client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := link.server.recv(65536):
                link.client.sendall(data)
        hang_up(link.client)


@dataclass(eq=False)
class Link:
    client: socket.socket
    server: socket.socket
    last: bytes = b""


def hang_up(*sockets):
    for each in sockets:
        with suppress(OSError):
            each.shutdown(socket.SHUT_RDWR)
