"""Which files a provider is sent. One that it refuses would end the conversation."""

import asyncio
import struct
import zlib

import pytest

from toolc.runtime.files import File
from toolc.runtime.providers.files import for_model, room_for
from toolc.runtime.results import Result


def png(width, height):
    return b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + struct.pack(">II", width, height) + b"IEND"


def jpeg(width, height):
    def frame(*sides):
        return b"\xff\xc2\0\x08\x08" + struct.pack(">HH", *sides) + b"\0"

    # The first segment holds a thumbnail, with a size of its own.
    return b"\xff\xd8\xff\xe1\0\x0c" + frame(9, 9) + frame(height, width) + b"\xff\xd9"


def gif(width, height, frames=1):
    return b"GIF89a" + struct.pack("<HH", width, height) + b"!\xf9\x04\0\0\0\0\0," * frames + b";"


def webp(chunk):
    return b"RIFF" + struct.pack("<I", len(chunk) + 4) + b"WEBP" + chunk


def lossy(width, height):
    return webp(b"VP8 " + bytes(10) + struct.pack("<HH", width, height))


def lossless(width, height):
    return webp(b"VP8L" + bytes(5) + struct.pack("<I", (width - 1) | (height - 1) << 14))


def extended(width, height):
    sides = (width - 1).to_bytes(3, "little") + (height - 1).to_bytes(3, "little")
    return webp(b"VP8X" + bytes(8) + sides)


def pdf(pages):
    packed = zlib.compress(b"<</Type/Pages>>" + b"<</Type /Page>>" * (pages - 1))
    return b"%PDF-1.5 <</Type/Page>> <</Type/ObjStm>>stream\n" + packed + b"endstream"


def shown(provider, content, label):
    result = Result("", files=[File("a", content, label)])
    text, files = for_model(result, False, room_for(provider))
    return files[0].content_type if files else text


@pytest.mark.parametrize(
    ("make", "kind"),
    [
        (png, "png"),
        (jpeg, "jpeg"),
        (gif, "gif"),
        *((m, "webp") for m in (lossy, lossless, extended)),
    ],
)
def test_an_image_goes_by_its_real_type_and_size(make, kind):
    assert shown("anthropic", make(8000, 8000), "image/jpeg") == f"image/{kind}"
    for sides in ((8001, 1), (1, 8001)):
        assert "over 8,000 pixels" in shown("anthropic", make(*sides), "image/jpeg")
    for length in range(10):
        assert "not valid" in shown("anthropic", make(1, 1)[:length], "image/jpeg")


@pytest.mark.parametrize(
    ("provider", "content", "outcome"),
    [
        ("anthropic", b"<html>Sign in</html>", "not valid"),
        ("anthropic", png(1, 1)[:-4], "not valid"),
        ("anthropic", png(1, 1) + bytes(3_750_000), "over 3,750,000 bytes"),
        ("anthropic", gif(1, 1)[:-1], "not valid"),
        ("anthropic", pdf(101), "101 pages"),
        ("anthropic", pdf(1) + b"/Encrypt 9 0 R", "encrypted"),
        ("bedrock", pdf(1) + bytes(4_500_000), "over 4,500,000 bytes"),
        ("openai-responses", gif(1, 1, frames=2), "animated"),
    ],
    ids=range(8),
)
def test_the_model_is_told_why_a_file_is_not_shown(provider, content, outcome):
    assert outcome in shown(provider, content, "application/pdf")


def test_a_limit_is_only_its_provider_s():
    assert shown("anthropic", pdf(100) + bytes(4_500_000), "") == "application/pdf"
    assert shown("gemini", pdf(101), "") == "application/pdf"
    assert shown("anthropic", gif(1, 1, frames=2), "") == "image/gif"


@pytest.mark.parametrize(("content", "most"), [(pdf(1), 5), (png(1, 1), 20)], ids=["pdf", "png"])
def test_parallel_results_share_the_limits_of_their_message(project, server, content, most):
    server.script({"bytes": content})
    request = "{service: api, get: /x, reply: {format: file}}"
    package = project.build(
        f"services: {{api: {{}}}}\ntools: {{t: {{description: Get it., request: {request}}}}}"
    )
    uses = [{"toolUse": {"toolUseId": f"u{n}", "name": "t", "input": {}}} for n in range(most + 1)]
    [message] = asyncio.run(package.TOOLS.respond("bedrock", uses))
    results = [block["toolResult"]["content"] for block in message["content"]]
    assert [len(result) for result in results] == [2] * most + [1]
    assert "the message is full" in results[-1][0]["text"]
