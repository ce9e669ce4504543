"""The decorator that declares a function of expressions. The compiler reads its annotations."""

import functools
from collections.abc import Callable
from typing import Annotated, Any, NamedTuple, TypeVar

from ..call import charge

_Result = TypeVar("_Result")
# The operand before this one as the spec writes it, so that an error can say which it was.
Written = Annotated[str, "written"]
# Null goes in and comes out as null, so that it can still print as `n/a`.
TextOrNull = Annotated[Any, "text or null"]


class Takes(NamedTuple):
    """Annotates a parameter that takes a certain kind of text."""

    noun: str
    # Generated code passes the operand and its name through this. Then a number will do too.
    convert: Callable[[Any, str], Any] | None = None
    # Tried on a literal at build time, where its ToolError becomes the diagnostic.
    check: Callable[[Any], object] | None = None
    only_literal: bool = False
    # Given a literal, it may name a function for generated code to pass that literal through.
    marker: Callable[[Any], str | None] | None = None


def expression_function(
    name: str, *, steps: int = 1, chars: int | None = 100
) -> Callable[[Callable[..., _Result]], Callable[..., _Result]]:
    """Offer a function as `name`. A call costs `steps`, and one more for every `chars` of text.

    `chars` is None if it does not go through text.
    """

    def declare(function: Callable[..., _Result]) -> Callable[..., _Result]:
        @functools.wraps(function)
        def counted(*args: Any, **keywords: Any) -> _Result:
            texts = [len(arg) for arg in args if isinstance(arg, str)]
            charge(steps + (sum(texts) // chars if chars else 0))
            return function(*args, **keywords)

        vars(counted).update(offered_as=name)
        return counted

    return declare
