import shutil
import site
import subprocess
import sys
import tarfile
import zipfile

import pytest

pytestmark = pytest.mark.slow

PYPROJECT = """
    [project]
    name = "shop"
    version = "1"

    [tool.hatch.build.hooks.toolc]

    [tool.hatch.build.targets.sdist]
    only-include = ["src"]

    [tool.toolc]
    output = "{output}"
    hosts = []
"""
SPEC = """
    tables: {prices: ../data/prices.csv}
    tools:
      cheapest:
        description: Get the lowest price.
        result: "{min([row.price for row in tables.prices])} EUR"
"""
# With -S no .pth file of the test's environment is read, so its editable toolc is out of reach.
RUN = """
import importlib, site, sys
sys.modules["toolc"] = None
sys.path += sys.argv[3:]
site.addsitedir(sys.argv[1])
print(importlib.import_module(sys.argv[2]).TOOLS["cheapest"].call_sync())
"""


def lay_out(project, output):
    project.write("app/pyproject.toml", PYPROJECT.format(output=output))
    project.write("app/.gitignore", f"/{output}\n")
    project.write("app/src/shop/__init__.py", "")
    project.write("app/specs/spec.yaml", SPEC)
    project.write("app/data/prices.csv", "name,price\narc,12\nnook,9.5\n")
    return project.folder / "app"


def backend(folder, kind):
    code = f"import hatchling.build as b; print(b.build_{kind}('dist'))"
    return subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, text=True)


def built(folder, kind):
    done = backend(folder, kind)
    assert done.returncode == 0, done.stderr
    return folder / "dist" / done.stdout.strip()


def installed(wheel, folder):
    with zipfile.ZipFile(wheel) as archive:
        assert len(archive.namelist()) == len(set(archive.namelist()))
        archive.extractall(folder / "site")
    return folder / "site"


def answer(folder, module):
    command = [sys.executable, "-ISBc", RUN, folder, module, *site.getsitepackages()]
    done = subprocess.run(command, capture_output=True, text=True)
    return done.stdout.strip() or done.stderr


def test_a_step_s_neighbours_reach_the_sdist(project):
    app = lay_out(project, "generated")
    project.write("app/specs/spec.yaml", SPEC + "        steps: [{python: '../code/main.py:f'}]\n")
    project.write("app/code/main.py", "import helpers\ndef f(): ...")
    project.write("app/code/helpers.py", "")
    with tarfile.open(built(app, "sdist")) as archive:
        assert "shop-1/code/helpers.py" in archive.getnames()


OUTPUTS = pytest.mark.parametrize(
    ("output", "module"), [("src/shop/tools", "shop.tools"), ("generated", "generated")]
)


@OUTPUTS
def test_a_wheel_built_from_the_sdist_runs_without_toolc(project, output, module):
    app = lay_out(project, output)
    with tarfile.open(built(app, "sdist")) as archive:
        assert not any("catalog.py" in name for name in archive.getnames())
        archive.extractall("unpacked", filter="data")
    shutil.rmtree(app)
    packages = installed(built(project.folder / "unpacked/shop-1", "wheel"), project.folder)
    shutil.rmtree("unpacked")
    assert answer(packages, module) == "9.5 EUR"


@OUTPUTS
def test_an_editable_install_follows_later_builds(project, monkeypatch, output, module):
    app = lay_out(project, output)
    packages = installed(built(app, "editable"), project.folder)
    assert answer(packages, module) == "9.5 EUR"
    project.write("app/data/prices.csv", "name,price\narc,12\n")
    monkeypatch.chdir(app)
    assert project.toolc("build").exit_code == 0
    assert answer(packages, module) == "12 EUR"


def test_an_error_in_a_spec_stops_the_build(project):
    app = lay_out(project, "generated")
    project.write("app/specs/spec.yaml", SPEC.replace("result", "reslt"))
    done = backend(app, "wheel")
    assert done.returncode == 1
    assert "spec.yaml:5:5: error[unknown-key]" in done.stderr
    assert "Traceback" not in done.stderr


def test_an_sdist_that_could_not_be_built_from_is_refused(project):
    app = lay_out(project, "generated")
    shutil.move(app / "data", project.folder)
    project.write("app/specs/spec.yaml", SPEC.replace("../data", "../../data"))
    assert "its sdist cannot hold it" in backend(app, "sdist").stderr


@pytest.mark.parametrize(
    "secret", ["app/keys/token.txt", "app/specs/token.yaml", "app/templates/token", "outside.txt"]
)
def test_an_sdist_holds_no_secret(project, secret):
    app = lay_out(project, "generated")
    project.write("app/templates/notes.txt", "Ours.")
    project.write(
        "app/pyproject.toml", PYPROJECT.format(output="out") + '    templates = "templates"'
    )
    project.write(secret, "hunter2")
    project.write("app/keys/old.txt", "hunter2")
    project.write(
        "app/specs/api.yaml",
        f"""
        # Before, it was file: ../keys/old.txt
        services:
          api: {{base_url: "http://127.0.0.1:9", auth: [{{bearer: {{file: ../../{secret}}}}}]}}
        """,
    )
    with tarfile.open(built(app, "sdist")) as archive:
        packed = {name: archive.extractfile(name).read() for name in archive.getnames()}
    assert {"shop-1/specs/api.yaml", "shop-1/templates/notes.txt"} <= packed.keys()
    assert [name for name, data in packed.items() if b"hunter2" in data] == []
