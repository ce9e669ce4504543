"""A sentence embedding model in the ONNX format, from a folder or the Hugging Face hub."""

import importlib
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..errors import ToolError

_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_MOST_TOKENS = 128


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
            tokenizer = tokenizers.Tokenizer.from_file(_model_file(name, "tokenizer.json"))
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

    def __call__(self, texts: list[str]) -> list[Any]:
        # In a batch, a quantized model's vector for a text would depend on the other texts.
        return [self.tokens(text).mean(axis=0) for text in texts]

    def tokens(self, text: str) -> Any:
        """Return a row for each token, or just one if the model pools them itself."""
        encoded = self._tokenizer.encode(text.encode(errors="replace").decode())
        tokens = [id for id, real in zip(encoded.ids, encoded.attention_mask, strict=True) if real]
        ids = self._numpy.array([tokens[:-1][: _MOST_TOKENS - 1] + tokens[-1:]], dtype="int64")
        given = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        output = self._session.run(None, {name: given[name] for name in self._inputs})[0][0]
        return self._numpy.atleast_2d(output)


def _model_file(name: str, *choices: str) -> str:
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
        for choice in choices:
            with suppress(search_library("huggingface_hub.errors").EntryNotFoundError):
                return str(hub.hf_hub_download(name, choice))
        raise FileNotFoundError(f"the hub has no {choices[0]} for it, or cannot be reached")
    raise FileNotFoundError(f"it has no {' or '.join(choices[:2])}")
