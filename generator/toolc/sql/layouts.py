"""Which files of a folder of migrations are applied, and in what order."""

import json
import re
from pathlib import Path

from toolc.diagnostics import Place, Problem, Span
from toolc.loader import read_text
from toolc.loader.text_files import BEFORE_READING

DUMP_HELP = (
    "Name a dump of the schema instead: the output of `pg_dump --schema-only`,"
    " `mysqldump --no-data` or `sqlite3 FILE .schema`."
)

_FLYWAY = re.compile(r"([VBU])(\d+(?:[._]\d+)*)(?:__.*)?\.(?i:sql)")
_NUMBER = re.compile(r"\d+(?:[._-]\d+)*")
# These always name an undo script: `1_a.down.sql`, `1_a/down.sql`, `1.undo.a.sql`.
_UNDO = re.compile(r"(?i)(^|\.)(down|rollback)\.sql$|^\d+\.undo\.")
# These may also be a description's last word, as in `2_add_drill_down.sql`.
_UNDO_ENDING = re.compile(r"(?i)[._-](down|rollback|undo|revert)(?=\.sql$)")
_UNDO_WORD = re.compile(r"(?i)(?<![a-z])(down|downgrade|rollback|undo|revert)(?![a-z])")
_CHANGED_NAME = re.compile(
    r"(?i)\b(?:(?:create|alter|drop|rename)\s+(?:\w+\s+){0,3}?(?:table|view|type)"
    r"|index\s+(?:\S+\s+){0,5}?on)\s+(?:if\s+(?:not\s+)?exists\s+|only\s+)*([^\s(;,]+)"
)


class _UnknownLayout(Exception):
    pass


def migration_paths(folder: Path, named_at: Place | None) -> list[Path]:
    place = named_at or Span(folder)
    if observe := BEFORE_READING.get(None):
        for inner in (folder, *filter(Path.is_dir, folder.rglob("*"))):
            observe(inner)
    files = [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file() and not any(n.startswith(".") for n in path.relative_to(folder).parts)
    ]
    scripts = [path for path in files if path.suffix.lower() == ".sql"]
    if not scripts:
        raise Problem("unreadable-file", f"`{folder}` holds no .sql file.", place, DUMP_HELP)
    try:
        return _ordered(folder, files, scripts)
    except _UnknownLayout as reason:
        message = f"`{folder}` is not laid out as a migration tool that toolc knows: {reason}."
        raise Problem("invalid-spec", message, place, DUMP_HELP) from None


def _ordered(folder: Path, files: list[Path], scripts: list[Path]) -> list[Path]:
    if (folder / "sqitch.plan").is_file():
        return _sqitch(folder)
    if folder.name == "deploy" and (folder.parent / "sqitch.plan").is_file():
        return _sqitch(folder.parent)
    if (folder / "meta/_journal.json").is_file():
        return _drizzle(folder)
    if (folder / "migration_lock.toml").is_file():
        # Prisma compares the names of its folders as strings.
        return [p for p in scripts if p.name == "migration.sql" and p.parent.parent == folder]
    for path in files:
        may_be_changelog = path.suffix in (".xml", ".yaml", ".yml", ".json")
        if may_be_changelog and b"databaseChangeLog" in path.read_bytes():
            raise _UnknownLayout(f"`{path.name}` is a Liquibase changelog")
    if any(_FLYWAY.fullmatch(path.name) for path in scripts):
        return _flyway(scripts)
    return _numbered(scripts)


def _sqitch(folder: Path) -> list[Path]:
    lines = read_text(folder / "sqitch.plan", None).text.splitlines()
    entries = [m.groups() for line in lines if (m := re.match(r"\s*([-+]?)\s*([^\s#%]+)", line))]
    paths = []
    for at, (sign, name) in enumerate(entries):
        if name.startswith("@"):
            continue
        scripts = folder / ("revert" if sign == "-" else "deploy")
        later = [other for _, other in entries[at + 1 :]]
        # A change that is reworked later keeps its script under a tag from between the two.
        between = later[: later.index(name)] if name in later else []
        tagged = [scripts / f"{name}{tag}.sql" for tag in between if tag.startswith("@")]
        paths.append(next(filter(Path.is_file, tagged), scripts / f"{name}.sql"))
    return paths


def _drizzle(folder: Path) -> list[Path]:
    try:
        journal = json.loads(read_text(folder / "meta/_journal.json", None).text)
        return [folder / f"{entry['tag']}.sql" for entry in journal["entries"]]
    except (ValueError, KeyError, TypeError):
        raise _UnknownLayout("`meta/_journal.json` is not Drizzle's journal") from None


def _flyway(scripts: list[Path]) -> list[Path]:
    found: dict[str, dict[tuple[int, ...], Path]] = {"V": {}, "B": {}, "U": {}}
    for path in scripts:
        if name := _FLYWAY.fullmatch(path.name):
            # 1.0 is the same version as 1.
            version = tuple(map(int, re.split("[._]", re.sub(r"([._]0+)+$", "", name[2]))))
            if (other := found[name[1]].setdefault(version, path)) != path:
                raise _UnknownLayout(f"`{other}` and `{path}` have the same version")
    for version, path in found["U"].items():
        if version not in found["V"]:
            raise _UnknownLayout(f"`{path.name}` undoes no migration")
    start = max(found["B"], default=())
    baseline = [found["B"][start]] if start else []
    versioned = [path for version, path in sorted(found["V"].items()) if version > start]

    def named(*prefixes: str) -> list[Path]:
        paths = sorted(scripts, key=lambda path: path.stem.replace("_", " "))
        return [p for prefix in prefixes for p in paths if p.stem.partition("__")[0] == prefix]

    last = named("afterVersioned", "beforeRepeatables", "R", "afterMigrateApplied", "afterMigrate")
    return [*named("beforeMigrate"), *baseline, *versioned, *last]


def _numbered(scripts: list[Path]) -> list[Path]:
    """Numbered files or folders come first. Any other file must not depend on its turn."""
    root = next(p for p in scripts[0].parents if all(p in s.parents for s in scripts))
    known = set(scripts)
    forward = [path for path in scripts if not _is_undo(path, known)]
    # MyBatis runs one of these before all else, and the other only after a failure.
    first = [path for path in forward if path.name == "bootstrap.sql"]
    forward = [path for path in forward if path.name not in ("bootstrap.sql", "onabort.sql")]
    parts = {path: path.relative_to(root).parts for path in forward}
    numbered = sorted((p for p in forward if _is_numbered(parts[p])), key=lambda p: _key(parts[p]))
    others = [path for path in forward if path not in numbered]
    versions: dict[tuple[str, ...], Path] = {}
    for path in numbered:
        version = tuple(found[0] for part in parts[path] if (found := _NUMBER.match(part)))
        other = versions.setdefault(version, path)
        names = f"{'/'.join(parts[other])}` and `{'/'.join(parts[path])}"
        # Such as `1_a.mysql.up.sql` and `1_a.postgres.up.sql`.
        are_variants = len({re.sub(r"(\.[a-z]\w*)+$", "", p.name) for p in (other, path)}) == 1
        are_variants &= other.parent == path.parent
        if other != path and (are_variants or _UNDO_WORD.search(names)):
            raise _UnknownLayout(f"`{names}` have the same number")
    changed = {path: _changed_names(path) for path in (forward if others else ())}
    for path in others:
        for other in forward:
            if other != path and (shared := changed[path] & changed[other]):
                names = f"{'/'.join(parts[path])}` and `{'/'.join(parts[other])}"
                raise _UnknownLayout(f"`{names}` both change `{min(shared)}`, in no known order")
    # Beside migrations, a script that defines nothing is one that is run by hand.
    return [*first, *numbered, *(path for path in others if changed[path] or not numbered)]


def _is_undo(path: Path, scripts: set[Path]) -> bool:
    if _UNDO.search(path.name):
        return True
    partners = {_UNDO_ENDING.sub(ending, path.name) for ending in ("", "-up", "_up", ".up")}
    return any(path.with_name(name) in scripts for name in partners - {path.name})


def _is_numbered(parts: tuple[str, ...]) -> bool:
    if len(parts) > 1 and parts[-1] in ("up.sql", "migration.sql"):
        parts = parts[:-1]
    return all(map(_NUMBER.match, parts))


def _key(parts: tuple[str, ...]) -> list[str]:
    # Diesel writes a timestamp with or without dashes.
    plain = [re.sub(r"^(\d{4})-(\d\d)-(\d\d)-(\d{6})", r"\1\2\3\4", part) for part in parts]
    stems = [part.removesuffix(".sql") for part in plain]
    # Punctuation sorts as a space, and so before a digit: `1_a` comes before `1.1_b`.
    spaced = [re.sub(r"[._-](?!\d)", " ", stem) for stem in stems]
    return [re.sub(r"\d+", lambda number: number[0].zfill(30), name) for name in spaced]


def _changed_names(path: Path) -> set[str]:
    text = re.sub(r"--.*", "", read_text(path, None).text)
    return {re.sub(r'["`]|^"?public"?\.', "", name).lower() for name in _CHANGED_NAME.findall(text)}
