"""Searches by words and by vectors are checked, and are reads."""

import pytest

from support import call


@pytest.mark.parametrize("db", ["mysql", "mariadb"], indirect=True)
def test_a_full_text_search_is_a_read(db):
    db.define("create table notes (id int primary key, body text, fulltext (body))")
    db.sql("insert into notes values (1, 'brass lamps'), (2, 'oak tables'), (3, 'wool rugs')")
    tools = """
        search:
          description: Search them.
          args: {word: {type: string}}
          steps:
            - sql: |
                select id, match (n.body) against (:word with query expansion) as score from notes n
                where match body against (concat('+', :word, '*') in boolean mode)
              service: db
              as: rows
          result: "{[row.id for row in rows]}"
          data: "{[row.id for row in rows]}"
    """
    package = db.build(tools)
    assert not package.TOOLS["search"].writes
    assert call(package, "search", {"word": "tab"}).data == [2]
    assert db.errors(tools.replace("match body", "match bdy")) == [
        "There is no column `bdy` in `notes`. Did you mean `body`?"
    ]


@pytest.mark.parametrize("db", ["pgvector"], indirect=True)
@pytest.mark.parametrize(
    ("distance", "nearest"),
    [
        ("place <-> :near", 1),
        ("place<=>:near", 2),
        ("place <#> :near", 3),
        ("place::halfvec(2) <+> :near", 1),
        ("binary_quantize(place) <~> binary_quantize(:near::vector)", 2),
        ("binary_quantize(place) <%> binary_quantize(cast(:near as vector))", 2),
    ],
)
def test_a_search_by_distance_is_a_read(db, distance, nearest):
    db.define("create table lamps (id int primary key, place vector(2))")
    db.define("create index on lamps using hnsw (place vector_cosine_ops)")
    db.sql("insert into lamps values (1, '[1,0]'), (2, '[4,4]'), (3, '[30,-1]')")
    tools = f"""
        search:
          description: Search them.
          args: {{near: {{type: array, items: {{type: number}}}}, most: {{type: number, optional: true}}}}
          steps:
            - sql: |
                select id from lamps where (:most is null or {distance} < :most)
                order by {distance} limit 1
              service: db
              as: rows
          result: "{{rows[0].id}}"
    """
    package = db.build(tools)
    assert not package.TOOLS["search"].writes
    assert call(package, "search", {"near": [1, 0.9]}).text == str(nearest)
    assert call(package, "search", {"near": [1, 0.9], "most": 99}).text == str(nearest)
    assert "no column `plac`" in db.errors(tools.replace("place", "plac"))[0]
