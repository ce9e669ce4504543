"""Reading values in compiled expressions.

`name` is the expression as it is written in the spec, so that an error can say which it was.
"""

from decimal import Decimal
from typing import Any

from ..call import charge, current_call
from ..errors import ToolError
from ..escaping import JsonText
from ..files import File
from ..scalars import MAX_DIGITS, brief, in_range, is_number, read_number, scalar_text
from ..string_types import BodyText, XmlRecord, XmlText, stands_for_list, structured


def wrong_value(value: Any, name: str, wanted: str) -> ToolError:
    found = "missing" if value is None else brief(value)
    return ToolError(f"`{name}` is {found}, but {wanted} is needed.")


def get(value: Any, *keys: Any) -> Any:
    """Follow keys and indexes. What is absent reads as null, and so does a field of null."""
    for key in keys:
        if type(value) is dict and type(key) is str:
            value = value.get(key)
            continue
        if value is None or key is None:
            return None
        value = structured(value)
        if isinstance(value, XmlRecord | XmlText) and is_number(key):
            value = [value]
        if isinstance(value, File) and key in value.fields():
            value = value.fields()
        if isinstance(value, dict):
            value = value.get(key if isinstance(key, str) else key_for(key, value))
        elif isinstance(value, XmlText):
            value = value.attributes.get(key)
        elif isinstance(value, list | str) and is_number(key):
            within = -len(value) <= key < len(value) and key == int(key)
            value = value[int(key)] if within else None
        else:
            raise ToolError(f"Cannot read {brief(key)} from {brief(value)}, which has no fields.")
    return value


def key_for(key: Any, record: dict[str, Any]) -> str:
    """Keys are text, and a number finds the one that equals it however that is spelt."""
    text = scalar_text(key)
    if text in record or not is_number(key):
        return text
    charge(len(record) // 2)
    return next((name for name in record if read_number(name) == key), text)


def sliced(value: Any, name: str, start: int | None, stop: int | None, step: int = 1) -> Any:
    if value is None:
        return None
    if step == 0:
        raise ToolError(f"`{name}` cannot be sliced with a step of 0.")
    is_text = isinstance(value, str) and not stands_for_list(value)
    part = (value if is_text else listed_items(value, name))[start:stop:step]
    if may_be_list(value) and [part] != listed_items(value, name)[start:stop:step]:
        raise text_or_list(value, name)
    charge(len(part) // 100)
    return part


def may_be_list(value: Any) -> bool:
    """Tell whether a text may stand for a list, with nothing to say which it is."""
    if isinstance(value, XmlText):
        return not value.is_listed
    return isinstance(value, BodyText) and value.data is not None


def text_or_list(value: Any, name: str) -> ToolError:
    if isinstance(value, XmlText):
        found, setting = "one XML element, which may be text or a list of one", "reply.lists"
    else:
        found, setting = "labelled as text, but holds data", "reply.format"
    return ToolError(
        f"`{name}` is {found}. The spec should say which with `{setting}`, or write `text({name})`."
    )


def as_number(value: Any, name: str) -> Any:
    number: Any = read_number(value) if isinstance(value, str) else value
    if not is_number(number):
        raise wrong_value(value, name, "a number")
    if not in_range(number):
        raise wrong_value(value, name, f"a number of under {MAX_DIGITS} digits")
    if (digits := len(str(number))) > 50:
        charge(digits // 20)
    return number


def as_integer(value: Any, name: str) -> int:
    number = as_number(value, name)
    if number != int(number):
        raise wrong_value(value, name, "a whole number")
    return int(number)


def as_text(value: Any, name: str) -> str:
    if value is None or isinstance(value, dict | list):
        raise wrong_value(value, name, "text")
    text = printed(value)
    charge(len(text) // 100)
    return text


def printed(value: Any) -> str:
    if isinstance(value, File):
        current_call().described.add(str(value).lower())
    if isinstance(value, str):
        return value
    return JsonText(scalar_text(value)) if isinstance(value, int | Decimal) else scalar_text(value)


def as_list(value: Any, name: str) -> list[Any]:
    """Return what a loop goes through: a list's items, a mapping's keys, nothing for null."""
    items = listed_items(value, name)
    charge(len(items))
    return items


def listed_items(value: Any, name: str) -> list[Any]:
    value = structured(value)
    if isinstance(value, list):
        return value
    if isinstance(value, XmlRecord | XmlText):
        return [value]
    if value is None or isinstance(value, dict):
        return list(value or ())
    raise wrong_value(value, name, "a list")


def as_items(value: Any, name: str) -> list[Any]:
    """Return the items of a result or a page, where an object in a list's place is a mistake."""
    value = structured(value)
    if isinstance(value, dict) and not isinstance(value, XmlRecord):
        raise wrong_value(value, name, "a list")
    return listed_items(value, name)


def are_words(*values: Any) -> bool:
    """Tell whether these are texts to be taken as such, and not numbers sent as text."""
    are_texts = all(isinstance(value, str) for value in values)
    return are_texts and any(read_number(value) is None for value in values)


def charge_digits(*numbers: Any) -> None:
    charge(sum([len(str(number)) for number in numbers]) // 20)


def charge_whole(value: Any) -> int:
    """Count work that goes through all of a value, in which one part may occur many times."""
    steps, waiting = 0, [value]
    for item in waiting:
        if isinstance(item, dict | list):
            charge(cost := 1 + len(item) // 2)
            waiting += [*item, *item.values()] if isinstance(item, dict) else item
            steps += cost
        elif cost := len(str(item)) // 100:
            charge(cost)
            steps += cost
    return steps
