"""Which of a result's files a model is shown, and what it is told about the others."""

import base64
import inspect
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any

from ..call import LOG
from ..environment import environment
from ..files import File, file_label
from ..results import Result

PDF = "application/pdf"
_VIEWED = ("image/png", "image/jpeg", "image/webp", "image/gif", PDF)
# A provider refuses the whole conversation over one file. In base64 these are 5 and 20 MB.
_MAX_IMAGE_BYTES, _MAX_BYTES, _MAX_FILES = 3_750_000, 15_000_000, 20


def media_type(file: File) -> str:
    return file.content_type.partition(";")[0].strip().lower()


def file_base64(file: File) -> str:
    return base64.b64encode(file.content).decode()


def file_url(file: File) -> str:
    return f"data:{media_type(file)};base64,{file_base64(file)}"


def file_records(result: Result) -> dict[str, Any]:
    """Return the files as JSON, for a framework that keeps them beside its messages."""
    return {"files": [{**file.fields(), "base64": file_base64(file)} for file in result.files]}


def for_model(
    result: Result, are_kept: bool, types: Collection[str] = _VIEWED
) -> tuple[str, list[File]]:
    """Return the text, and the files to show. `are_kept` says that the application has them."""
    shown, others, room = list[File](), list[File](), _MAX_BYTES
    count = 0 if environment().variable("TOOLC_MODEL_FILES") == "0" else _MAX_FILES
    for file in result.files:
        most = room if media_type(file) == PDF else min(room, _MAX_IMAGE_BYTES)
        fits = media_type(file) in types and 0 < file.size <= most and len(shown) < count
        (shown if fits else others).append(file)
        room -= file.size * fits
    outcome = (
        "Given to the application, and not shown here" if are_kept else "Could not be passed on"
    )
    return result.text + files_note(outcome, others), shown


def files_note(outcome: str, files: Sequence[File]) -> str:
    more = [f"{len(files) - _MAX_FILES:,} more"] if len(files) > _MAX_FILES else []
    labels = ", ".join([*map(file_label, files[:_MAX_FILES]), *more])
    return f"\n[{outcome}: {labels}.]" if files else ""


async def handed_over(result: Result, on_file: Callable[[File], Any] | None) -> Result:
    """Give each file to the application. What that says of it, such as a link, joins the text."""
    if on_file is None:
        return result
    notes = []
    for file in result.files:
        try:
            said = on_file(file)
            said = await said if inspect.isawaitable(said) else said
        except Exception:
            # The tool may have written, so its result must still arrive.
            LOG.exception("on_file failed for %s", file.name)
            said = "The application failed to take it."
        if isinstance(said, str):
            notes.append(f"\n[{file.name}: {said}]")
    return replace(result, text=result.text + "".join(notes))


async def provider_files(
    provider: str, result: Result, on_file: Callable[[File], Any] | None
) -> tuple[str, list[Any]]:
    """Return the text, and the files in the form that the provider takes in a tool's result."""
    types = {"openai-chat": (), "gemini": {*_VIEWED} - {"image/gif"}}.get(provider, _VIEWED)
    text, shown = for_model(await handed_over(result, on_file), bool(on_file), types)
    return text, [_provider_part(provider, file) for file in shown]


def _provider_part(provider: str, file: File) -> dict[str, Any]:
    is_pdf = media_type(file) == PDF
    if provider == "gemini":
        return {"inlineData": {"mimeType": media_type(file), "data": file_base64(file)}}
    if provider == "bedrock":
        block = {"format": media_type(file).partition("/")[2], "source": {"bytes": file.content}}
        # A document's name takes few characters, and may not repeat in a conversation.
        return {"document": {**block, "name": environment().uuid()}} if is_pdf else {"image": block}
    if provider == "anthropic":
        source = {"type": "base64", "media_type": media_type(file), "data": file_base64(file)}
        return {"type": "document" if is_pdf else "image", "source": source}
    if is_pdf:
        return {"type": "input_file", "filename": file.name, "file_data": file_url(file)}
    return {"type": "input_image", "image_url": file_url(file)}
