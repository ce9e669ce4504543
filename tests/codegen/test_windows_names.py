from support import call
from toolc.runtime.files import File
from toolc.runtime.hosts.common import save_file


def test_no_generated_file_is_named_as_a_windows_device(project):
    project.write("specs/nul.py", "def one() -> int:\n    return 1\n")
    package = project.build("""
    tools:
      aux: {description: Get it., steps: [{python: "nul.py:one", as: n}], result: "{n}"}
      com1: {description: Get it., result: "2"}
    """)
    assert [call(package, name).text for name in ("aux", "com1")] == ["1", "2"]
    assert not {path.stem for path in project.folder.glob("generated/**/*.py")} & {
        "aux",
        "com1",
        "nul",
    }


def test_no_saved_file_is_either(tmp_path):
    assert save_file(File("CON.tar.gz", b""), tmp_path).name == "_CON.tar.gz"
