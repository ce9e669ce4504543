"""The output is whole or as it was, and is the same bytes for the same input."""

import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support import ROOT

TOOLC = [sys.executable, "-c", "from toolc.cli import main; main()"]


def spec(*names):
    return "tools:\n" + "".join(
        f"  {name}: {{description: Say it., result: {name}}}\n" for name in names
    )


def snapshot(folder):
    files = [
        path
        for path in Path(folder).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    ]
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def test_old_files_go_and_foreign_ones_stay(project):
    project.build(spec("old", "kept"))
    mine = project.write("generated/tools/mine.py", Path("generated/tools/old.py").read_bytes())
    project.build(spec("kept", "new"))
    assert {path.name for path in mine.parent.glob("*.py")} == {
        "__init__.py",
        "kept.py",
        "new.py",
        "mine.py",
    }
    assert {path.name for path in project.folder.iterdir()} == {"specs", "generated"}


@pytest.mark.parametrize(
    ("name", "options"),
    [("generated/__init__.py", []), ("tools.py", ["--single-file", "tools.py"])],
)
def test_a_foreign_file_is_never_overwritten(project, name, options):
    project.write(name, "# mine")
    project.write("specs/spec.yaml", spec("a"))
    before, done = snapshot("."), project.toolc("build", *options)
    assert (done.exit_code, "will not overwrite" in done.stderr, snapshot(".")) == (1, True, before)


def test_check_shows_a_diff_and_writes_nothing(project):
    project.build(spec("a", "b"))
    assert project.toolc("build", "--check").exit_code == 0
    project.write("specs/spec.yaml", spec("a").replace("result: a", "result: changed"))
    before, done = snapshot("."), project.toolc("build", "--check")
    assert (done.exit_code, snapshot(".")) == (1, before)
    assert '-    return "a"\n+    return "changed"' in done.stdout
    assert "--- generated/tools/b.py\n+++ /dev/null" in done.stdout


@pytest.mark.parametrize(
    "fault",
    [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()],
    ids=["full disk", "interrupt"],
)
def test_a_failed_build_leaves_the_old_output(project, monkeypatch, fault):
    project.build(spec("a"))
    project.write("specs/spec.yaml", spec("b", "c"))
    before, write, written = snapshot("."), Path.write_bytes, []

    def fail_on_the_second(path, data):
        written.append(write(path, data))
        if len(written) == 2:
            raise fault

    monkeypatch.setattr(Path, "write_bytes", fail_on_the_second)
    assert project.toolc("build").exit_code == 1
    assert snapshot(".") == before


def test_a_build_killed_between_two_renames_loses_nothing(project):
    project.build(spec("a"))
    project.write("generated/notes.txt", "mine")
    os.rename("generated", ".generated.toolc-old")
    assert list(project.build(spec("b")).TOOLS) == ["b"]
    assert Path("generated/notes.txt").read_text() == "mine"


@pytest.mark.slow
def test_builds_at_once_leave_one_of_them_whole(project):
    names = [f"s{n}" for n in range(4)]
    for name in names:
        project.toolc(
            "build",
            project.write(f"{name}.yaml", spec(*(f"{name}_{n}" for n in range(60)))),
            "-o",
            name,
        )
    builds = [
        subprocess.Popen([*TOOLC, "build", f"{name}.yaml"], stderr=subprocess.DEVNULL)
        for name in names
    ]
    assert [build.wait() for build in builds] == [0] * 4
    assert snapshot("generated") in [snapshot(name) for name in names]


@pytest.mark.slow
def test_the_committed_output_is_made_anywhere_in_any_locale_with_no_cache(project):
    folder = project.folder / "a földer"
    shutil.copytree(ROOT / "specs", folder / "specs")
    env = os.environ | {
        "PYTHONHASHSEED": "7",
        "LC_ALL": "C",
        "PYTHONUTF8": "0",
        "PYTHONCOERCECLOCALE": "0",
        "XDG_CACHE_HOME": "/dev/null",
    }
    subprocess.run([*TOOLC, "build", "--strict"], cwd=folder, env=env, check=True)
    assert snapshot(folder / "generated") == snapshot(ROOT / "generated")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_files_as_windows_saves_them_give_the_same_output(project, encoding):
    shutil.copytree(ROOT / "specs", "specs")
    for path in Path("specs").rglob("*.*"):
        text = path.read_text("utf-8")
        text = text.replace("\n  ", "\n\u00a0\u00a0") if path.suffix == ".yaml" else text
        path.write_bytes(text.replace("\n", "\r\n").encode(encoding))
    project.build()
    assert snapshot("generated") == snapshot(ROOT / "generated")


@pytest.mark.slow
def test_watch_builds_again_when_a_table_changes(project):
    project.write("data/t.csv", "a,b\nx,1\n")
    project.write("specs/spec.yaml", "tables: {t: ../data/t.csv}\n" + spec("a"))
    with subprocess.Popen(
        [*TOOLC, "build", "--watch"], stderr=subprocess.PIPE, text=True
    ) as watcher:
        try:
            for value in ("1", "22"):
                assert any(line.startswith("Watching") for line in watcher.stderr)
                assert f'"b": {value}}}' in Path("generated/tables.py").read_text()
                project.write("data/t.csv", "a,b\nx,22\n")
        finally:
            watcher.kill()
