"""Which of a result's files a model is shown, and what it is told about the others."""

import base64
import inspect
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Any

from ..call import LOG
from ..environment import environment
from ..files import File, file_label
from ..results import Result
from .media import PDF, Media, read_media

_VIEWED = ("image/png", "image/jpeg", "image/webp", "image/gif", PDF)
_MAX_NAMED = 20
MAX_IMAGE_SIDE = 8000


@dataclass
class Room:
    """What one message can still hold. A provider refuses the conversation over a single file."""

    types: Collection[str] = _VIEWED
    takes_animations: bool = True
    # The largest file of each kind. In base64, such an image is 5 MB, and all the files 20 MB.
    image_bytes: int = 3_750_000
    pdf_bytes: int = 15_000_000
    bytes_left: int = 15_000_000
    files_left: int = 20
    pdfs_left: int = 20
    pages_left: int = 100

    def refusal(self, file: File, media: Media) -> str | None:
        """Say why the file cannot be shown."""
        most_bytes = self.pdf_bytes if media.type == PDF else self.image_bytes
        if max(media.sides, default=0) > MAX_IMAGE_SIDE:
            return f"a side is over {MAX_IMAGE_SIDE:,} pixels"
        if file.size > most_bytes:
            return f"it is over {most_bytes:,} bytes"
        if media.is_encrypted:
            return "it is encrypted"
        if media.is_animated and not self.takes_animations:
            return "it is animated"
        if media.pages > self.pages_left:
            return f"it has {media.pages:,} pages, and there is room for {self.pages_left:,}"
        is_full = not self.files_left or (media.type == PDF and not self.pdfs_left)
        return "the message is full" if is_full or file.size > self.bytes_left else None

    def take(self, file: File, media: Media) -> None:
        self.bytes_left -= file.size
        self.files_left -= 1
        self.pages_left -= media.pages
        if media.type == PDF:
            self.pdfs_left -= 1


def room_for(provider: str) -> Room:
    rooms = {
        "openai-chat": Room(types=()),
        "openai-responses": Room(takes_animations=False),
        "gemini": Room(types={*_VIEWED} - {"image/gif"}, pages_left=1000),
        "bedrock": Room(pdf_bytes=4_500_000, pdfs_left=5),
    }
    return rooms.get(provider, Room())


def media_type(file: File) -> str:
    return file.content_type.partition(";")[0].strip().lower()


def file_base64(file: File) -> str:
    return base64.b64encode(file.content).decode()


def file_url(file: File) -> str:
    return f"data:{media_type(file)};base64,{file_base64(file)}"


def file_records(result: Result) -> dict[str, Any]:
    """Return the files as JSON, for a framework that keeps them beside its messages."""
    return {"files": [{**file.fields(), "base64": file_base64(file)} for file in result.files]}


def for_model(result: Result, are_kept: bool, room: Room | None = None) -> tuple[str, list[File]]:
    """Return the text, and the files to show. `are_kept` says that the application has them."""
    room, shown, others = room or Room(), list[File](), list[str]()
    types = () if environment().variable("TOOLC_MODEL_FILES") == "0" else room.types
    for file in result.files:
        media = read_media(file.content) if types else None
        if not (media and media.type in types):
            is_broken = not media and media_type(file) in types
            others.append(file_label(file) + (" as it is not valid" if is_broken else ""))
        elif refusal := room.refusal(file, media):
            others.append(f"{file_label(file)} as {refusal}")
        else:
            room.take(file, media)
            shown.append(replace(file, content_type=media.type))
    outcome = (
        "Given to the application, and not shown here" if are_kept else "Could not be passed on"
    )
    return result.text + _note(outcome, others), shown


def _note(outcome: str, labels: list[str]) -> str:
    more = [f"{len(labels) - _MAX_NAMED:,} more"] if len(labels) > _MAX_NAMED else []
    return f"\n[{outcome}: {', '.join([*labels[:_MAX_NAMED], *more])}.]" if labels else ""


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
    provider: str, result: Result, on_file: Callable[[File], Any] | None, room: Room
) -> tuple[str, list[Any]]:
    """Return the text, and the files in the form that the provider takes in a tool's result."""
    text, shown = for_model(await handed_over(result, on_file), bool(on_file), room)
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
