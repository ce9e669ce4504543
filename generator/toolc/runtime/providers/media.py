"""What an image or a PDF really is, read from its bytes and not from its label."""

import re
import struct
import zlib
from contextlib import suppress
from typing import NamedTuple

PDF = "application/pdf"
_JPEG_FRAMES = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_PDF_PAGE = re.compile(rb"/Type\s*/Page\b")
_PDF_OBJECT_STREAM = re.compile(rb"/ObjStm\b.{0,300}?stream\r?\n", re.DOTALL)
_PDF_ENCRYPTION = re.compile(rb"/Encrypt\s*(\d+\s+\d+\s+R|<<)")
_MAX_OBJECT_STREAMS, _MAX_STREAM_BYTES = 200, 500_000


class Media(NamedTuple):
    type: str
    # An image's width and height, in pixels.
    sides: tuple[int, ...] = ()
    is_animated: bool = False
    pages: int = 0
    is_encrypted: bool = False


def read_media(data: bytes) -> Media | None:
    """Return None for anything but a PDF, or a PNG, JPEG, GIF or WebP image that is not cut off."""
    if data.startswith(b"%PDF-"):
        return Media(PDF, pages=_pdf_pages(data), is_encrypted=bool(_PDF_ENCRYPTION.search(data)))
    with suppress(struct.error):
        if (image := _image(data)) and all(image.sides):
            return image
    return None


def _image(data: bytes) -> Media | None:
    if data.startswith(b"\x89PNG\r\n\x1a\n") and data[12:16] == b"IHDR" and b"IEND" in data:
        return Media("image/png", struct.unpack_from(">II", data, 16))
    if data.startswith((b"GIF87a", b"GIF89a")) and data.rstrip(b"\0").endswith(b";"):
        # Each frame of an animation has a graphic control block.
        frames = len(re.findall(rb"(?s)\x21\xf9\x04.{4}\x00[\x21\x2c]", data))
        return Media("image/gif", struct.unpack_from("<HH", data, 6), is_animated=frames > 1)
    if data.startswith(b"\xff\xd8\xff"):
        return _jpeg(data)
    if data.startswith(b"RIFF") and data[8:12] == b"WEBP":
        return _webp(data) if struct.unpack_from("<I", data, 4)[0] + 8 <= len(data) else None
    return None


def _jpeg(data: bytes) -> Media | None:
    at = 2
    while data[at : at + 1] == b"\xff":
        marker, length = struct.unpack_from(">BH", data, at + 1)
        if marker in _JPEG_FRAMES:
            height, width = struct.unpack_from(">HH", data, at + 5)
            return Media("image/jpeg", (width, height)) if data.rfind(b"\xff\xd9") > at else None
        # A marker may be padded with more 0xFF bytes.
        at += 1 if marker == 0xFF else 2 + length
    return None


def _webp(data: bytes) -> Media | None:
    if data[12:16] == b"VP8 ":
        width, height = struct.unpack_from("<HH", data, 26)
        return Media("image/webp", (width & 0x3FFF, height & 0x3FFF))
    if data[12:16] == b"VP8L":
        [bits] = struct.unpack_from("<I", data, 21)
        return Media("image/webp", ((bits & 0x3FFF) + 1, (bits >> 14 & 0x3FFF) + 1))
    if data[12:16] == b"VP8X":
        sides = struct.unpack_from("3s3s", data, 24)
        return Media("image/webp", tuple(int.from_bytes(side, "little") + 1 for side in sides))
    return None


def _pdf_pages(data: bytes) -> int:
    pages = len(_PDF_PAGE.findall(data))
    # Since PDF 1.5, the page objects are usually inside compressed streams.
    for stream in [*_PDF_OBJECT_STREAM.finditer(data)][:_MAX_OBJECT_STREAMS]:
        packed = data[stream.end() : stream.end() + _MAX_STREAM_BYTES]
        with suppress(zlib.error):
            objects = zlib.decompressobj().decompress(packed, _MAX_STREAM_BYTES)
            pages += len(_PDF_PAGE.findall(objects))
    return pages
