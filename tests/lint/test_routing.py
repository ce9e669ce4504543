from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from toolc.lint.catalog import Router
from toolc.runtime.search.keywords import SearchIndex

TEXT = st.lists(st.sampled_from("red green blue order orders ordinal get list".split())).map(
    " ".join
)


def router(tools):
    return Router(SimpleNamespace(name=n, description=d, questions=q) for n, d, q in tools)


@given(st.lists(st.tuples(TEXT, TEXT, st.just(())), max_size=12), TEXT, st.integers(1, 4))
def test_it_ranks_as_search_does(tools, question, limit):
    assert router(tools).first(question, limit) == SearchIndex(tools).rank(question, limit)


def test_a_common_word_does_not_bring_in_every_tool():
    verbs = ("get", "list", "cancel", "count")
    tools = [(f"{v}_x{n}", f"{v} the x{n} order.", ()) for n in range(250) for v in verbs]
    assert len(router(tools).contenders("get my x7 order", 3)) == 4
