"""For a habit from Python, Jinja or JavaScript, the form that a spec uses."""

import ast
import re

# Functions and methods that toolc has under another name.
OTHER_NAMES = {
    "str": "text",
    "int": "floor",
    "float": "number",
    "strip": "trim",
    "startswith": "starts_with",
    "endswith": "ends_with",
    "items": "entries",
    "avg": "mean",
    "average": "mean",
    "timestamp": "unix",
    "dumps": "json_text",
    "tojson": "json_text",
    "loads": "parse_json",
    "quote": "url_encode",
    "urlencode": "url_encode",
    "unquote": "url_decode",
    "escape": "html_escape",
    "b64encode": "base64",
    "b64decode": "from_base64",
    "next": "first",
    "length": "len",
    "set": "unique",
    "sort": "sorted",
    "sub": "replace_pattern",
    "findall": "find_all",
    "search": "find",
    "match": "matches",
    "update": "merge",
    "strftime": "format_time",
    "strptime": "time",
}
_F_STRING = "Write an f-string, as in `f'{name}: {total:.2f}'`."
# Functions and methods whose work is done by the syntax.
OTHER_FORMS = {
    "contains": "Write `part in whole`.",
    "includes": "Write `part in whole`.",
    "get": "A field that is missing is null: write `record.name`, or `default(record.name, 0)`.",
    "keys": "Write `[key for key, value in entries(record)]`.",
    "values": "Write `[value for key, value in entries(record)]`.",
    "format": _F_STRING,
    "list": "Write a list in square brackets, as in `[row.id for row in rows]`.",
    "dict": "Write an object in braces, as in `{'a': 1}` or `{row.id: row for row in rows}`.",
    "map": "Write `[upper(name) for name in names]`.",
    "filter": "Write `[row for row in rows if row.open]`.",
    "append": "A list is never changed. Make a longer one: `items + [item]`.",
    "extend": "A list is never changed. Make a longer one: `items + more`.",
    "bool": "Write `not not value`, or a comparison such as `value != 0`.",
    "isinstance": "Test for a number with `is_number(value)`, and for null with `value == null`.",
    "title": "Write `upper(name[:1]) + name[1:]`.",
    "capitalize": "Write `upper(name[:1]) + name[1:]`.",
    "zfill": "Use a format, as in `f'{number:03d}'`.",
}
# Names that Jinja defines.
OTHER_VALUES = {
    "defined": "Write `value != null`.",
    "undefined": "Write `value == null`.",
    "none": "Write `value == null`.",
    "loop": "To number items, loop over `enumerate(items)`.",
}
_SYNTAX = {
    r"^\s*%": "A result has `if` and `each` sections in place of `{% ... %}`."
    " Inside a text, write `{a if condition else b}`.",
    r"&&|\|\||!(?![=rsa]\b|=)": "Write `and`, `or` and `not`.",
    r"\?\?": "Write `default(value, fallback)`.",
    r"![rsa]\b": "To quote a value, write `json_text(value)`.",
    r"(?<![=!<>])=(?!=)|===": "Compare with `==`.",
    r"~": "Join texts with `+`, or write an f-string.",
    r"[\u2018\u2019\u201c\u201d]": "Use straight quotes.",
    r"[\u2013\u2014\u2212\u00d7]": "Use a plain `-` or `*`.",
    r"\bif\b(?!.*\belse\b)": "A choice needs both halves: `a if condition else b`.",
    r"\b0\d": "A number cannot have a leading zero. If it is a code, put it in quotes.",
    r"\.\d|[@$]": 'Read such a field with brackets: `record["name"]`, `items[0]`.',
}


def syntax_hint(text: str) -> str:
    default = "Expressions are a subset of Python. In a template, `{{` and `}}` are plain braces."
    return next((hint for pattern, hint in _SYNTAX.items() if re.search(pattern, text)), default)


def construct_hint(node: ast.expr) -> str:
    """For valid Python that is no part of the language."""
    match node:
        case ast.Starred():
            return "Join lists with `+`, or write `flatten([a, b])`."
        case ast.NamedExpr():
            return "Name a value in a `let` step."
        case ast.Set():
            return "A name needs no braces here, and a list goes in square brackets."
        case ast.Lambda():
            return "To sort or pick by a field, write `by='field'`."
        case ast.BinOp(op=ast.Pow()):
            return "Write `pow(x, 2)`."
        case ast.BinOp(_, ast.Mod()):
            return _F_STRING
        case ast.BinOp(_, ast.BitOr(), ast.Name(name) | ast.Call(ast.Name(name))):
            call = f"{OTHER_NAMES.get(name, name)}(value)"
            return f"A filter is a function here: `{call}`. To combine objects, use `merge(a, b)`."
        case ast.BinOp(op=ast.BitOr()):
            return "Combine objects with `merge(a, b)`, and conditions with `or`."
        case ast.BinOp(op=ast.BitAnd()):
            return "Combine conditions with `and`."
    return ""
