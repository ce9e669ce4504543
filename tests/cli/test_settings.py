import pytest

from toolc.diagnostics import Problem
from toolc.lint.config import Config
from toolc.settings import Settings, load_settings


def loaded(folder, text):
    (folder / "pyproject.toml").write_text(text, "utf-8")
    return load_settings(folder)


@pytest.mark.parametrize(
    ("text", "line", "said"),
    [
        ("[tool.toolc]\n# ouput = 1\nouput = 'x'", 3, "Did you mean `output`?"),
        (
            "[tool.x]\nspecs = 1\n[tool.toolc]\noutput = 'specs'\nspecs = ['a']",
            5,
            "text, not a list",
        ),
        (
            "[project]\nhosts = 1\n[tool]\ntoolc.hosts = 'mcp'",
            4,
            "`hosts` must be a list, not text",
        ),
        ("[tool.toolc]\nlint = 2031-01-01", 2, "must be a table, not a date"),
        ("[tool.toolc]\nspecs = \u201ca\u201d\n", 2, "straight quotes"),
        ('[tool.toolc]\nspecs = "my\\specs"\n', 2, "write `/`"),
        ("a = 1\nb = [1,\n", 2, "Invalid TOML"),
        ("a = " + "9" * 5000, 1, "Invalid TOML"),
        ("a = " + "[" * 5000, 1, "levels deep"),
        ("a." * 5000 + "a = 1", 1, "levels deep"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_mistake_is_placed_and_explained(tmp_path, text, line, said):
    with pytest.raises(Problem) as raised:
        loaded(tmp_path, text)
    found = raised.value.diagnostic
    assert found.place.span.line == line
    assert said in f"{found.message} {found.help}"


@pytest.mark.parametrize("text", ["", "tool = 1", "[tool]\ntoolc = 'on'", "[tool.ruff]"])
def test_without_the_table_the_defaults_apply(tmp_path, text):
    assert loaded(tmp_path, text) == Settings()


def test_what_is_sound_in_the_lint_table_still_applies(tmp_path):
    text = """[tool.toolc.lint]
        ignore = [1, "verb-first"]
        severity = {when-to-use = "error", not-english = "loud"}
        [tool.toolc.lint.budgets]
        arguments = 3
        tools = "many"
    """
    config = Config(loaded(tmp_path, text))
    assert sorted(problem.place.span.line for problem in config.problems) == [2, 3, 6]
    assert "verb-first" not in config.enabled
    assert config.severities == {"when-to-use": "error"}
    assert (config.budgets.arguments, config.budgets.tools) == (3, 128)
