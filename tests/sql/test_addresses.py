"""The addresses that other tools and hosting providers write, TLS, and which database is meant."""

import os
from urllib.parse import urlsplit

import pytest

from support import call
from toolc.runtime.sql.mysql import MysqlDatabase
from toolc.runtime.sql.mysql_address import MysqlAddress
from toolc.runtime.sql.postgres import PostgresDatabase
from toolc.runtime.sql.sqlite import SqliteDatabase

servers_only = pytest.mark.parametrize("db", ["postgresql", "mysql", "mariadb"], indirect=True)
READ = (
    "read: {description: Read it., steps: [{sql: select id from orders where id = 3, service: db}]}"
)


def answer(package, monkeypatch, address):
    monkeypatch.setenv("SHOP_DB", address)
    return call(package, "read").text


def test_the_addresses_of_other_tools_are_taken(db, monkeypatch):
    package, url = db.build(READ), urlsplit(db.url)
    rest = db.url.partition("://")[2]
    jdbc = f"{url.netloc.partition('@')[2]}{url.path}?user={url.username}&password={url.password}"
    for address in db.pick(
        sqlite=[
            f"sqlite+aiosqlite:///{db.url}",
            "file:./shop.db?connection_limit=1",
            f"file://{db.url}",
        ],
        postgresql=[
            f"{db.url}?schema=public&connection_limit=5&pool_timeout=2&pgbouncer=true",
            f"postgres://{rest}?sslmode=prefer&supa=base-pooler.x&application_name=a%20b",
            f"postgresql+asyncpg://{rest}?ssl=disable&prepared_statement_cache_size=0",
            f"jdbc:postgresql://{jdbc}&currentSchema=public",
            f"host={url.hostname} port={url.port} dbname={url.path[1:]} user={url.username} password={url.password}",
        ],
        mysql=[
            f"mysql+pymysql://{rest}?charset=utf8mb4&ssl=False",
            f"{db.url}?connection_limit=5&reconnect=true&ssl-mode=PREFERRED",
            f"jdbc:mysql://{jdbc}&useSSL=false",
        ],
    ):
        assert answer(package, monkeypatch, address) == "- id: 3", address


def test_an_option_that_is_refused_is_named(db, monkeypatch):
    address = f"file:{db.url}" if db.dialect == "sqlite" else db.url
    said = answer(db.build(READ), monkeypatch, f"{address}?sslidentity=hunter2")
    assert said.endswith("its address has the option `sslidentity`, which is not supported.")


@pytest.mark.parametrize("db", ["postgresql", "mariadb"], indirect=True)
def test_a_server_without_tls_gets_no_login_when_tls_is_asked_for(db, relay, monkeypatch):
    package, heard = db.build(READ), []
    relay.meddle = lambda link, data: heard.append(data)
    for options in ("ssl=true", "ssl=1&sslmode=prefer", "sslmode=require", "sslaccept=strict"):
        said = answer(package, monkeypatch, f"{relay.url}?{options}")
        assert said == "The connection to `db` failed: the server offers no TLS."
    assert urlsplit(db.url).username.encode() not in b"".join(heard)


@pytest.mark.parametrize("db", ["mysql"], indirect=True)
def test_mysql_can_verify_the_authority_alone(db, monkeypatch):
    other = db.project.folder / "other.pem"
    pytest.importorskip("trustme").CA().cert_pem.write_to_path(other)
    package, own = db.build(READ), os.environ["TOOLC_TEST_MYSQL_CA"]
    # The certificate that MySQL makes for itself names no host.
    for options in (f"ssl-mode=VERIFY_CA&ssl-ca={own}", f"ssl_ca={own}&ssl_check_hostname=false", "ssl-mode=REQUIRED"):  # fmt: skip
        assert answer(package, monkeypatch, f"{db.url}?{options}") == "- id: 3"
    for options in ("ssl=true", f"ssl_ca={own}", f"ssl-mode=VERIFY_CA&ssl-ca={other}"):
        assert "its certificate could not be verified" in answer(
            package, monkeypatch, f"{db.url}?{options}"
        )


@pytest.mark.parametrize("db", ["mariadb"], indirect=True)
def test_a_driver_that_would_fall_back_to_clear_text_is_refused(db, monkeypatch):
    monkeypatch.setattr("pymysql.VERSION", (1, 1, 1, "final", 1))
    assert "pip install 'pymysql>=1.2.0'" in call(db.build(READ), "read").text


@pytest.mark.parametrize(
    ("options", "mode"),
    [
        ("", "preferred"),
        ("ssl=0", "disabled"),
        ('ssl={"rejectUnauthorized":true}', "verifyidentity"),
        ("sslaccept=strict&sslcert=ca.pem", "verifyidentity"),
        ("ssl=true&ssl-mode=DISABLED", "verifyidentity"),
        ("ssl-mode=VERIFY_CA", "verifyidentity"),
        ("ssl-mode=REQUIRED&ssl-ca=ca.pem", "verifyca"),
    ],
)
def test_the_strictest_word_on_tls_counts(options, mode):
    assert MysqlAddress.read(f"mysql://a:b@db.test/shop?{options}").tls_mode == mode


@pytest.mark.parametrize(
    ("kind", "same", "others"),
    [
        (
            PostgresDatabase,
            [
                "postgresql://ada:hunter2@db.test/shop",
                "postgres+psycopg://bob@DB.test:5432/shop?sslmode=require&schema=public",
                "host=db.test user=shop connect_timeout=3",
            ],
            [
                "postgresql://ada@db.test/other",
                "postgresql://ada@db.test:5433/shop",
                "postgresql://ada@db.test/shop?host=other.test",
                "postgresql://ada@db.test/shop?schema=staging",
                "postgresql://ada@db.test/shop?options=-csearch_path%3Dtrial",
                "postgresql://ada.one@eu.pooler.supabase.com/shop",
                "postgresql://ada.two@eu.pooler.supabase.com/shop",
            ],
        ),
        (
            MysqlDatabase,
            [
                "mysql://ada:hunter2@db.test/shop",
                "mariadb+pymysql://bob@DB.test:3306/shop?ssl=true",
            ],
            [
                "mysql://db.test/other",
                "mysql://db.test:3307/shop",
                "mysql://db.test/shop?socket=/a",
            ],
        ),
        (SqliteDatabase, ["shop.db", "sqlite:///./shop.db", "link.db"], ["specs/shop.db"]),
    ],
)
def test_a_target_is_the_same_for_every_login_to_one_database(project, kind, same, others):
    (project.folder / "link.db").symlink_to("shop.db")
    database = kind("db", "DB", project.folder)
    [target] = {database.target_of(address) for address in same}
    assert "hunter2" not in target
    assert len({target, *map(database.target_of, others)}) == 1 + len(others)


def test_a_services_target_follows_its_variable(project, monkeypatch):
    database = SqliteDatabase("db", "DB", project.folder / "shop.db")
    assert database.target() == str((project.folder / "shop.db").resolve())
    monkeypatch.setenv("DB", "other.db")
    assert database.target() == str((project.folder / "other.db").resolve())
