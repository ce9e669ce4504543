"""What a body's schema says of the whole object, restated for the arguments that it became."""

from collections.abc import Mapping
from typing import Any

from toolc.ir import Schema
from toolc.openapi.input_types import Inputs
from toolc.openapi.merging import ANNOTATIONS, KEYWORD_GROUPS
from toolc.runtime.schemas import map_subschemas, subschemas

# The arguments themselves hold these.
_IN_THE_ARGUMENTS = ("type", "properties", "required", "additionalProperties", "patternProperties")
_IN_PLACE = ("not", "if", "then", "else", "allOf", "anyOf")


class _NotRestated(Exception):
    pass


class BodyRules:
    """`names` has the argument for each key that is exposed, and `fixed` the keys of `with`."""

    def __init__(self, found: Inputs, names: Mapping[Any, str], fixed: set[Any]) -> None:
        self._found = found
        self._names = names
        self._fixed = fixed
        self.rules: Schema = {}
        # The keywords that cannot be said of the arguments.
        self.left_out: list[str] = []
        body = found.body_schema
        if any(entry.key is None for entry in found.inputs) or not (names or fixed):
            return
        for keyword in body:
            group = next((keys for keys in KEYWORD_GROUPS if keyword in keys), (keyword,))
            if keyword == group[0] and not self._holds_already(keyword):
                try:
                    self.rules |= self._restated({key: body[key] for key in group if key in body})
                except _NotRestated:
                    self.left_out.append(keyword)

    def _holds_already(self, keyword: str) -> bool:
        body, found = self._found.body_schema, self._found
        keys = {*self._names, *self._fixed}
        if keyword == "minProperties":
            # A body without keys is not sent, unless it is required.
            has_one = bool(found.choices) or not found.body_required
            return bool(body[keyword] <= max(len(body.get("required", ())), has_one))
        if keyword == "maxProperties":
            is_open = any(entry.is_extra and entry.key in keys for entry in found.inputs)
            return bool(body[keyword] >= len(keys)) and not is_open
        if keyword == "anyOf" and found.multipart_keys:
            return True
        if keyword == "anyOf" and any(keys.issuperset(choice) for choice in found.choices):
            return all(b.keys() - ANNOTATIONS <= {"type", "required"} for b in body[keyword])
        return keyword in _IN_THE_ARGUMENTS or keyword in ANNOTATIONS or keyword == "format"

    def _restated(self, rule: Schema) -> Schema:
        if any("$ref" in part for part in subschemas(rule)):
            raise _NotRestated
        restated: Schema = {}
        for keyword, value in rule.items():
            if keyword in _IN_PLACE:
                restated |= map_subschemas({keyword: value}, self._restated)
            elif keyword == "required":
                restated[keyword] = self._needed(value)
            elif keyword == "properties":
                restated[keyword] = {self._name(key): child for key, child in value.items()}
            elif keyword == "dependentRequired":
                restated[keyword] = {self._name(k): self._needed(v) for k, v in value.items()}
            elif keyword == "dependentSchemas":
                restated[keyword] = {self._name(k): self._restated(v) for k, v in value.items()}
            elif keyword == "type" or keyword in ANNOTATIONS:
                restated[keyword] = value
            else:
                # It would judge the other arguments too.
                raise _NotRestated
        return restated

    def _needed(self, keys: list[str]) -> list[str]:
        return [self._name(key) for key in keys if key not in self._fixed]

    def _name(self, key: str) -> str:
        if key in self._names:
            return self._names[key]
        is_taken = any(
            entry.name == key and (entry.place, entry.key) != ("body", key)
            for entry in self._found.inputs
        )
        if is_taken or key in self._fixed:
            raise _NotRestated
        return key
