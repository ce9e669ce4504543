"""A sentence embedding model in the ONNX format, from a folder or the Hugging Face hub."""

import importlib
import json
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from ..errors import ToolError

_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_DEFAULT_TOKENS, _MOST_TOKENS = 128, 512
# By the names in a sentence-transformers model's `1_Pooling/config.json`.
_POOLINGS: dict[str, Callable[[Any], Any]] = {
    "cls": lambda rows: rows[0],
    "lasttoken": lambda rows: rows[-1],
    "max": lambda rows: rows.max(axis=0),
    "mean": lambda rows: rows.mean(axis=0),
}
# These models state their prefixes only in their README.
_E5 = re.compile(r"(?i)\be5-(small|base|large)(?!-instruct)")
_E5_PROMPTS = {"query": "query: ", "passage": "passage: "}


class SearchError(ToolError, ValueError):
    """Search by meaning was asked for, and cannot be done."""


def search_library(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        packages = "numpy onnxruntime tokenizers huggingface-hub"
        needs = "numpy" if name == "numpy" else packages
        message = f"Search by meaning needs toolc's `search` extra, or `pip install {needs}`."
        raise SearchError(message) from error


class SentenceModel:
    def __init__(self, name: str) -> None:
        onnx, tokenizers = search_library("onnxruntime"), search_library("tokenizers")
        self._numpy = search_library("numpy")
        options = onnx.SessionOptions()
        # More threads gain little on one short text, and would spin between searches.
        options.intra_op_num_threads = 1
        try:
            self._read_settings(name)
            definition = json.loads(Path(_model_file(name, "tokenizer.json")).read_bytes())
            # The file's own limit is often the shorter one that the model was trained with.
            tokenizer = tokenizers.Tokenizer.from_str(json.dumps(definition | {"truncation": None}))
            # From version 1 it has to be compiled. Vedana's dependencies pin an earlier one.
            self._tokenizer = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
            weights = _model_file(name, *_WEIGHTS)
            self._session = onnx.InferenceSession(weights, options, ["CPUExecutionProvider"])
            self._inputs = [wanted.name for wanted in self._session.get_inputs()]
            self(["test"])
        except SearchError:
            raise
        # These libraries have no common class for their errors.
        except Exception as error:
            cause = str(error).strip().partition("\n")[0].rstrip(".")
            raise SearchError(
                f"TOOLC_SEARCH_MODEL names {name!r}, which cannot be loaded: {cause}. It takes a"
                " hub model or a folder with ONNX weights, such as Xenova/all-MiniLM-L6-v2."
            ) from error

    def _read_settings(self, name: str) -> None:
        # Many models lack these files, so asking each time would make every start need a network.
        config = partial(_config, name, download=not _is_present(name))
        self._pooling = _pooling(config("1_Pooling/config.json"))
        length = config("sentence_bert_config.json").get("max_seq_length")
        self._most_tokens = min(length or _DEFAULT_TOKENS, _MOST_TOKENS)
        prompts = config("config_sentence_transformers.json").get("prompts") or {}
        if not any(prompts.values()) and _E5.search(name):
            prompts = _E5_PROMPTS
        self._query_prefix = prompts.get("query", "")
        self._document_prefix = prompts.get("document") or prompts.get("passage", "")

    def __call__(self, texts: list[str]) -> list[Any]:
        # In a batch, a quantized model's vector for a text would depend on the other texts.
        pool = _POOLINGS[self._pooling]
        return [pool(self._tokens(self._document_prefix + text)) for text in texts]

    def question_rows(self, question: str) -> Any:
        """Return rows whose mean is the question's vector: its tokens, if that is how it pools."""
        rows = self._tokens(self._query_prefix + question)
        return rows if self._pooling == "mean" else _POOLINGS[self._pooling](rows)[None]

    def _tokens(self, text: str) -> Any:
        """Return a row for each token, or just one if the model pools them itself."""
        encoded = self._tokenizer.encode(text.encode(errors="replace").decode())
        tokens = [id for id, real in zip(encoded.ids, encoded.attention_mask, strict=True) if real]
        ids = self._numpy.array([tokens[:-1][: self._most_tokens - 1] + tokens[-1:]], dtype="int64")
        given = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        output = self._session.run(None, {name: given[name] for name in self._inputs})[0][0]
        return self._numpy.atleast_2d(output)


def _pooling(config: dict[str, Any]) -> str:
    flags = [key for key, is_set in config.items() if key.startswith("pooling_mode_") and is_set]
    names = [flag.removeprefix("pooling_mode_").partition("_")[0] for flag in flags]
    pooling = config.get("pooling_mode") or " and ".join(names) or "mean"
    if str(pooling) not in _POOLINGS:
        raise ValueError(f"it pools by {pooling}, which is not supported")
    return str(pooling)


def _is_present(name: str) -> bool:
    try:
        return bool(_model_file(name, *_WEIGHTS, download=False))
    except FileNotFoundError:
        return False


def _config(name: str, file: str, download: bool) -> dict[str, Any]:
    try:
        return dict(json.loads(Path(_model_file(name, file, download=download)).read_bytes()))
    except FileNotFoundError:
        return {}


def _model_file(name: str, *choices: str, download: bool = True) -> str:
    folder = Path(name).expanduser()
    if folder.is_dir():
        for choice in choices:
            if (folder / choice).is_file():
                return str(folder / choice)
    elif not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name):
        raise FileNotFoundError("there is no such folder, and a hub model is named OWNER/MODEL")
    else:
        hub = search_library("huggingface_hub")
        # A model that is here already is used as it is, so that a start needs no network.
        for choice in choices:
            if isinstance(cached := hub.try_to_load_from_cache(name, choice), str):
                return cached
        for choice in choices if download else ():
            with suppress(search_library("huggingface_hub.errors").EntryNotFoundError):
                return str(hub.hf_hub_download(name, choice))
        raise FileNotFoundError(f"the hub has no {choices[0]} for it, or cannot be reached")
    raise FileNotFoundError(f"it has no {' or '.join(choices[:2])}")
