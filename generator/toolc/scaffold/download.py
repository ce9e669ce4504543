"""Downloads an OpenAPI document and all that it refers to."""

import json
import re
from pathlib import Path
from urllib.parse import urldefrag, urljoin, urlsplit

import httpx

from toolc.diagnostics import Problem, Span
from toolc.loader import URL_INDEX, Node, parse
from toolc.loader.text_files import MAX_FILE_BYTES, decode
from toolc.openapi.references import every_mapping

MAX_FILES = 2000
_MAX_TOTAL_BYTES = 4 * MAX_FILE_BYTES


def download(url: str, own_name: str | None = None) -> tuple[Node, dict[str, bytes]]:
    """Return the document, and the files to save unchanged, by name. Its own is the first."""
    names: dict[str, str] = {}
    files: dict[str, bytes] = {}
    documents, waiting = list[Node](), [urldefrag(url).url]
    with httpx.Client(follow_redirects=True, timeout=60) as client:
        for address in waiting:
            if address in names:
                continue
            if len(files) >= MAX_FILES or sum(map(len, files.values())) > _MAX_TOTAL_BYTES:
                raise _failure(
                    url, f"it refers to over {MAX_FILES:,} files or {_MAX_TOTAL_BYTES >> 20} MB"
                )
            final, data = _fetch(client, address)
            name = own_name if own_name and not files else _file_name(final, data, files)
            # The final URL comes first, because references are relative to it.
            names |= {final: name, address: name}
            files[name] = data
            documents.append(parse(Path(name), decode(Path(name), data).text))
            waiting += [
                urldefrag(urljoin(final, target)).url for target in _references(documents[-1])
            ]
    if len(files) > 1:
        files[URL_INDEX] = json.dumps(names, indent=2).encode() + b"\n"
    return documents[0], files


def _references(root: Node) -> list[str]:
    if not re.search(r"""\$ref["']?\s*:\s*["']?[^#"'\s]""", root.source.text):
        return []
    own = {node.text("$id") for node in every_mapping(root)}
    targets = [node.text("$ref").partition("#")[0] for node in every_mapping(root)]
    return sorted({target for target in targets if target and target not in own})


def _fetch(client: httpx.Client, url: str) -> tuple[str, bytes]:
    data = bytearray()
    try:
        with client.stream("GET", url) as response:
            if not response.is_success:
                raise _failure(url, f"the server answered HTTP {response.status_code}")
            for chunk in response.iter_bytes():
                data += chunk
                if len(data) > MAX_FILE_BYTES:
                    raise _failure(url, f"it is larger than {MAX_FILE_BYTES >> 20} MB")
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise _failure(url, str(error) or type(error).__name__) from None
    if re.match(rb"(?i)\s*<(!doctype|html)", data):
        raise _failure(url, "it is a web page. Use the address of the raw YAML or JSON")
    return str(response.url), bytes(data)


def _failure(url: str, reason: str) -> Problem:
    name = url.partition("?")[0].rpartition("/")[2] or "download"
    return Problem("download", f"Cannot download {url}: {reason}.", Span(Path(name)))


def _file_name(url: str, data: bytes, taken: dict[str, bytes]) -> str:
    stem = re.sub(r"[^A-Za-z0-9_-]+", "_", Path(urlsplit(url).path).stem)[:60] or "openapi"
    suffix = ".json" if re.match(rb"\W*?\{\s*\"", data[:200]) else ".yaml"
    name, number = stem + suffix, 1
    while name.lower() in map(str.lower, [*taken, URL_INDEX]):
        number += 1
        name = f"{stem}_{number}{suffix}"
    return name
