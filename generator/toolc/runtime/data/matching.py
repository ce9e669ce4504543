"""Matches a pattern step by step, so that the work can be counted and stopped.

It backtracks in JavaScript's order, but never tries the same state twice.
"""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

Spend = Callable[[int], None]
# An operation's name and its operands. Jumps are relative.
_Code = list[tuple[Any, ...]]
# Where each group starts and ends, and last where the latest optional round of a loop began.
_Marks = tuple[int | None, ...]

_COUNTS = {"*": (0, math.inf), "+": (1, math.inf), "?": (0, 1)}
_CHARS_PER_STEP = 32


@dataclass
class _Piece:
    code: _Code
    # The characters that it takes, if that is always the same number.
    width: int | None = 0
    # Its length with every count written out.
    size: int = 1


class PatternProgram:
    """`tokens` are the pattern's syntax, with each character and anchor as Python spells it."""

    def __init__(self, tokens: list[str], flags: int) -> None:
        self._tokens = tokens[::-1]
        self._flags = flags
        self._names: dict[str, int] = {}
        self._groups = 0
        self._refers_back = False
        whole = self._choice()
        if self._tokens:
            raise ValueError("a `)` closes nothing")
        self._code, self.size = whole.code, whole.size

    def search(self, text: str, spend: Spend) -> Iterator[tuple[int, int, list[str | None]]]:
        """Yield the start, the end and the groups of each match."""
        opening, start = re.compile(self._opening()), 0
        tried: dict[Any, Any] = {}
        unset = (None,) * (2 * self._groups + 1)
        while start <= len(text) and (candidate := opening.search(text, start)):
            start = candidate.start()
            if found := self._run(self._code, text, start, unset, tried, spend):
                end, marks = found
                spans = zip(marks[:-1:2], marks[1::2], strict=True)
                yield start, end, [None if last is None else text[at:last] for at, last in spans]
                start, tried = max(end, start + 1), {}
            else:
                start += 1

    def _choice(self) -> _Piece:
        options = [self._sequence()]
        while self._take("|"):
            options.append(self._sequence())
        code: _Code = []
        length = sum(len(option.code) + 2 for option in options) - 2
        for option in options[:-1]:
            code += [("fork", len(option.code) + 2), *option.code]
            code.append(("jump", length - len(code)))
        widths = {option.width for option in options}
        width = widths.pop() if len(widths) == 1 else None
        return _Piece(code + options[-1].code, width, sum(option.size for option in options))

    def _sequence(self) -> _Piece:
        whole = _Piece([], size=0)
        while self._tokens and self._tokens[-1] not in ("|", ")"):
            groups, piece = self._groups, self._single(self._tokens.pop())
            while self._tokens and self._tokens[-1][0] in "*+?{":
                piece = self._repeated(piece, self._tokens.pop(), groups)
            whole.code += piece.code
            whole.size += piece.size
            fixed = whole.width is not None and piece.width is not None
            whole.width = (whole.width or 0) + (piece.width or 0) if fixed else None
        return whole

    def _take(self, token: str) -> bool:
        return self._tokens[-1:] == [token] and bool(self._tokens.pop())

    def _single(self, token: str) -> _Piece:
        if token[0] in "*+?{":
            raise ValueError("nothing to repeat")
        if reference := re.fullmatch(r"\\([1-9])|\(\?P=(\w+)\)", token):
            number = int(reference[1] or self._names.get(reference[2], 0))
            if not 0 < number <= self._groups:
                raise ValueError("a back-reference names no earlier group")
            self._refers_back = True
            return _Piece([("same", 2 * number - 2, self._flags & re.IGNORECASE)], None)
        if token[0] == "(":
            return self._group(token)
        letters = "i" * bool(self._flags & re.IGNORECASE) + "m" * bool(self._flags & re.MULTILINE)
        letters += "a" * bool(self._flags & re.ASCII or token in (r"\b", r"\B"))
        # Python's `\B` fails on an empty text.
        source = f"(?s{letters}:{token})".replace(r"\B", r"(?!\b)")
        return _Piece([("test", re.compile(source))], int(token[0] in "[."))

    def _group(self, token: str) -> _Piece:
        before, slot = self._flags, 2 * self._groups
        if flags := re.fullmatch(r"\(\?([a-z]+)[:)]", token):
            if unknown := flags[1].strip("aimsux"):
                raise ValueError(f"the flag `{unknown[0]}` is unknown")
            self._flags |= re.IGNORECASE * ("i" in token) | re.MULTILINE * ("m" in token)
            if token[-1] == ")":
                return _Piece([])
        if captures := token == "(" or token.startswith("(?P<"):
            self._groups += 1
            self._names[token[4:-1]] = self._groups
        piece = self._choice()
        if not self._take(")"):
            raise ValueError("a `(` is left open")
        self._flags = before
        if captures:
            piece.code = [("mark", slot), *piece.code, ("mark", slot + 1)]
        elif token[-1] in "=!":
            behind = piece.width if "<" in token else 0
            if behind is None:
                raise ValueError("a look-behind must have a fixed length")
            return _Piece([("look", piece.code, behind, token[-1] == "=")], 0, piece.size)
        return piece

    def _repeated(self, piece: _Piece, token: str, groups_before: int) -> _Piece:
        counts = token.strip("{}").split(",")
        least, most = _COUNTS.get(token) or (int(counts[0]), int(counts[-1] or -1))
        most = math.inf if most < 0 else most
        if least > most:
            raise ValueError("a count runs backwards")
        is_greedy, body = not self._take("?"), piece.code
        if is_greedy and piece.width == len(body) == 1 and body[0][0] == "test":
            code: _Code = [("run", body[0][1], re.compile(f"{body[0][1].pattern}*"), least, most)]
        else:
            loop = ("loop", len(body) + 2, is_greedy, 2 * groups_before, 2 * self._groups)
            code = [("enter", least, most), loop, *body, ("again", -len(body) - 1)]
        width = piece.width * least if piece.width is not None and least == most else None
        return _Piece(code, width, piece.size * int(least + 1 if most == math.inf else most))

    def _opening(self) -> str:
        """Return a pattern without repeats that holds wherever a match can start."""
        sources, reached = [], {0}
        for at, (name, *operands) in enumerate([*self._code, ("end",)]):
            if at not in reached:
                continue
            if name in ("end", "same"):
                return ""
            if name in ("test", "run"):
                sources.append(operands[0].pattern)
            if name in ("fork", "jump", "loop"):
                reached.add(at + operands[0])
            if name not in ("test", "jump", "again") and not (name == "run" and operands[2]):
                reached.add(at + 1)
        # Many alternatives would make this search itself a long one.
        return "|".join(sources) if len(sources) < 8 else ""

    def _run(
        self, code: _Code, text: str, start: int, marks: _Marks, tried: dict[Any, Any], spend: Spend
    ) -> tuple[int, _Marks] | None:
        # Each holds an operation, a range of positions to try there from the last, the counts
        # left to the open loops, and the marks.
        waiting: list[tuple[int, int, int, Any, _Marks]] = [(0, start, start, (), marks)]
        while waiting:
            at, lowest, position, loops, marks = waiting.pop()
            if position > lowest:
                waiting.append((at, lowest, position - 1, loops, marks))
            while at < len(code):
                spend(1)
                step = code[at]
                name, at = step[0], at + 1
                if name in ("fork", "loop", "run"):
                    place = (at, loops, marks[-1] == position, self._refers_back and marks)
                    if (state := (position, *place)) in tried:
                        break
                    tried[state] = None
                if name == "test":
                    if not (found := step[1].match(text, position)):
                        break
                    position = found.end()
                elif name == "run":
                    first, last = _run_ends(step, text, position, tried, place)
                    spend(max(last - position, 0) // _CHARS_PER_STEP)
                    if first <= last:
                        waiting.append((at, first, last, loops, marks))
                    break
                elif name == "fork":
                    waiting.append((at - 1 + step[1], position, position, loops, marks))
                elif name == "jump":
                    at += step[1] - 1
                elif name == "again":
                    # An optional round must take something.
                    if loops[2] and marks[-1] == position:
                        break
                    at += step[1] - 1
                elif name == "enter":
                    loops = (step[1], step[2], False, loops)
                elif name == "loop":
                    _, length, is_greedy, first, last = step
                    least, most, _, outer = loops
                    # A count that the text cannot reach would only tell equal states apart.
                    left = math.inf if most - least > len(text) - position else most - 1
                    fresh = (*marks[:first], *[None] * (last - first), *marks[last:-1])
                    counts = (max(least - 1, 0), left, least == 0, outer)
                    began = marks[-1] if least else position
                    again = (at, position, position, counts, (*fresh, began))
                    leave = (at - 1 + length, position, position, outer, marks)
                    ways = [leave] * (least == 0) + [again] * (most > 0)
                    waiting += ways if is_greedy else ways[::-1]
                    spend(2 + len(marks) // _CHARS_PER_STEP)
                    break
                elif name == "mark":
                    marks = (*marks[: step[1]], position, *marks[step[1] + 1 :])
                elif name == "look":
                    _, inside, behind, wanted = step
                    fits = position >= behind
                    seen = fits and self._run(inside, text, position - behind, marks, {}, spend)
                    if bool(seen) != wanted:
                        break
                    marks = (*seen[1][:-1], marks[-1]) if seen else marks
                else:
                    opened, closed = marks[step[1] : step[1] + 2]
                    earlier = "" if closed is None else text[opened:closed]
                    here = text[position : position + len(earlier)]
                    spend(len(earlier) // _CHARS_PER_STEP)
                    if here != earlier and not (step[2] and here.lower() == earlier.lower()):
                        break
                    position += len(earlier)
            else:
                return position, marks
        return None


def _run_ends(
    step: tuple[Any, ...], text: str, start: int, tried: dict[Any, Any], place: Any
) -> tuple[int, int]:
    """Return where a run of one class can end, without the ends that the last such run had."""
    _, _, run, least, most = step
    if most < len(text):
        return start + least, run.match(text, start, start + most).end()
    first, last = tried.get(place, (-1, -1))
    if first <= start <= last:
        return 1, 0
    end = run.match(text, start, first + least if start < first else len(text)).end()
    joins = start < first <= end
    tried[place] = (start, last if joins else end)
    return start + least, min(end, first + max(least - 1, 0)) if joins else end
