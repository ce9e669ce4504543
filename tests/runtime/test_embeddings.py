"""Search with a real embedding model from the hub, and with a host's own function."""

import asyncio
import importlib
import json
import sys
import threading
from functools import partial
from pathlib import Path

import pytest
from huggingface_hub import hf_hub_download

from toolc.runtime.search.sentence_model import SentenceModel

MODEL = "Xenova/all-MiniLM-L6-v2"
SPEC = """
tools:
  track_parcel: {description: Track a shipment., avoid_when: it is raining or snowing, result: ok}
  refund_order: {description: Refund an order., result: ok}
  get_forecast: {description: Get the weather forecast., result: ok}
  who_am_i: {description: Show the signed-in account., result: ok}
"""
PARAPHRASES = {
    "where is my package": "track_parcel",
    "I want my money back": "refund_order",
    "is it raining or snowing": "get_forecast",
    "who_am_i": "who_am_i",
}


@pytest.fixture(autouse=True)
def no_vectors_yet(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("TOOLC_SEARCH_MODEL", raising=False)


def first(package, question, **options):
    return package.TOOLS.search(question, 1, **options)[0].name


class Embed:
    """Puts the texts that have one of its words in one direction, and all others opposite."""

    def __init__(self, *words, size=8):
        self.words, self.size, self.texts = words, size, []

    def __call__(self, texts):
        self.texts += texts
        return [[1 if any(w in text for w in self.words) else -1] * self.size for text in texts]


@pytest.mark.slow
@pytest.mark.parametrize("source", ["hub", "folder"])
def test_a_model_finds_paraphrases(project, monkeypatch, source):
    project.write("pyproject.toml", "[tool.toolc]\nhosts = []\n")
    package, model = project.build(SPEC), MODEL
    assert package.TOOLS.search("I want my money back") == []
    if source == "folder":
        hf_hub_download(MODEL, "onnx/model_quantized.onnx")
        model = str(Path(hf_hub_download(MODEL, "tokenizer.json")).parent)
    monkeypatch.setenv("TOOLC_SEARCH_MODEL", model)
    assert {question: first(package, question) for question in PARAPHRASES} == PARAPHRASES
    assert first(package, "\ud800 " + "snow " * 5000) == "get_forecast"
    assert package.TOOLS.search(" ") == package.TOOLS.select([]).search("snow") == []
    assert len(package.TOOLS.select(["who_am_i"]).search("snow")) == 1


def configured(folder, files):
    """Load the real weights from a folder that has these files of sentence-transformers."""
    (folder / "1_Pooling").mkdir(parents=True)
    for name in ("tokenizer.json", "onnx/model_quantized.onnx"):
        (folder / Path(name).name).symlink_to(hf_hub_download(MODEL, name))
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content))
    return SentenceModel(str(folder))


@pytest.mark.slow
def test_a_model_s_own_pooling_prefixes_and_length_are_used(tmp_path):
    rows = configured(tmp_path / "plain", {}).question_rows
    files = {
        "1_Pooling/config.json": {
            "pooling_mode_cls_token": True,
            "pooling_mode_mean_tokens": False,
        },
        "config_sentence_transformers.json": {"prompts": {"query": "ask: ", "document": "tool: "}},
    }
    model = configured(tmp_path / "own", files)
    assert (model(["snow"])[0] == rows("tool: snow")[0]).all()
    assert (model.question_rows("snow") == rows("ask: snow")[:1]).all()
    e5 = configured(tmp_path / "e5-small", {"sentence_bert_config.json": {"max_seq_length": 256}})
    assert (e5.question_rows("snow") == rows("query: snow")).all()
    assert (len(rows("snow " * 300)), len(e5.question_rows("snow " * 300))) == (128, 256)
    with pytest.raises(ValueError, match="pools by weightedmean"):
        configured(tmp_path / "odd", {"1_Pooling/config.json": {"pooling_mode": "weightedmean"}})


@pytest.mark.slow
def test_eval_uses_the_model(project, monkeypatch):
    project.build(SPEC.replace("order., ", "order., questions: [I want my money back], "))
    assert "0 of 1" in project.toolc("eval", "--offline").output
    monkeypatch.setenv("TOOLC_SEARCH_MODEL", MODEL)
    assert "1 of 1" in project.toolc("eval", "--offline").output
    monkeypatch.setenv("TOOLC_SEARCH_MODEL", "./absent")
    done = project.toolc("eval", "--offline")
    assert done.exit_code and "TOOLC_SEARCH_MODEL names './absent'" in done.output


@pytest.mark.parametrize(
    ("model", "cause"),
    [("./absent", "no such folder"), ("specs", "no tokenizer.json"), ("broken", "be loaded")],
)
def test_a_model_that_cannot_be_loaded(project, monkeypatch, model, cause):
    package = project.build(SPEC)
    project.write("broken/tokenizer.json", "{")
    monkeypatch.setenv("TOOLC_SEARCH_MODEL", model)
    with pytest.raises(package.ToolError, match=f"TOOLC_SEARCH_MODEL names '{model}'.*{cause}"):
        package.TOOLS.search("refund")


def test_a_missing_library_is_named(project, monkeypatch):
    package = project.build(SPEC)
    monkeypatch.setenv("TOOLC_SEARCH_MODEL", MODEL)
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(package.ToolError, match="pip install numpy onnxruntime"):
        package.TOOLS.search("refund")


def test_vectors_are_kept_by_model_and_text(project):
    package = project.build(SPEC)
    before, same, other = Embed("Refund", "zzz"), Embed("Refund", "zzz"), Embed("weather", "zzz")
    assert (
        first(package, "zzz", embed=before) == first(package, "zzz", embed=same) == "refund_order"
    )
    assert any("shipment" in text for text in before.texts)
    assert not any("shipment" in text for text in same.texts)
    assert first(package, "zzz", embed=other) == "get_forecast"


def test_functions_too_simple_to_tell_apart_share_no_vectors(project):
    package = project.build(SPEC)
    assert first(package, "zzz", embed=Embed("Refund", "zzz", size=2)) == "refund_order"
    assert first(package, "zzz", embed=Embed("shipment", "zzz", size=2)) == "track_parcel"


def test_a_name_is_embedded_as_words(project):
    embed = Embed()
    first(project.build(SPEC.replace("who_am_i", "readPDFPages")), "zzz", embed=embed)
    assert "read PDF Pages" in embed.texts


def test_a_cache_that_cannot_be_used_only_warns(project, caplog):
    package = project.build(SPEC)
    project.write("cache/toolc/vectors.sqlite", "This is no database, however long it goes on.")
    assert first(package, "zzz", embed=Embed("Refund", "zzz")) == "refund_order"
    assert caplog.text.count("cannot keep its vectors") == 1


@pytest.mark.parametrize("vector", ["text", [float("nan")], 1, None])
def test_what_is_no_vector_is_refused(project, vector):
    package = project.build(SPEC)
    with pytest.raises(package.ToolError, match="one list of numbers for each text"):
        package.TOOLS.search("refund", embed=lambda texts: [vector for _ in texts])


def test_a_question_s_vector_must_be_as_long_as_the_tools(project):
    package = project.build(SPEC)
    with pytest.raises(package.ToolError, match="all of one length"):
        package.TOOLS.search("zzz", embed=lambda texts: [[1] * (2 + (t == "zzz")) for t in texts])


def test_a_sync_function_runs_off_the_loop_and_an_async_one_on_it(project):
    package, threads = project.build(SPEC), set()
    meaning = importlib.import_module(f"{package.__name__}.runtime.search.embeddings")

    def plain(texts):
        threads.add(threading.current_thread())
        return Embed("Refund", "zzz")(texts)

    async def awaited(texts):
        return plain(texts)

    for embed in (plain, awaited):
        threads.clear()
        [found] = asyncio.run(
            meaning.search_in_thread(partial(package.TOOLS.search, "zzz", 1, embed=embed))
        )
        assert found.name == "refund_order"
        assert (threading.current_thread() in threads) == (embed is awaited)
    assert first(package, "zzz", embed=awaited) == "refund_order"
