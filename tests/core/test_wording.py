"""The triggers that plain wording gives, with no model."""

import pytest

from gitlearn.core.model import Learning
from gitlearn.core.triggers import advice


def worded(text):
    return advice.from_wording(Learning("id", "", text))


@pytest.mark.parametrize(
    ("text", "needs", "before", "paths"),
    [
        ("Run `make lint` before you commit.", ["make lint"], ["git commit"], []),
        ("Before pushing: **always run `just test`**", ["just test"], ["git push"], []),
        ("Never commit without running `make test`.", ["make test"], ["git commit"], []),
        (
            "`make ci` must pass before each commit or push.",
            ["make ci"],
            ["git commit", "git push"],
            [],
        ),
        ("Run `make test` before you commit or finish.", ["make test"], [], []),
        ("From now on run `make test` before you finish.", ["make test"], [], []),
        ("In future make sure you run `make ci` before pushing.", ["make ci"], ["git push"], []),
        ("Don't forget to run `npm run build`.", ["npm run build"], [], []),
        ("After editing `api/`, run `make gen`.", ["make gen"], [], ["api/"]),
        ("Run `make fmt` and `make lint` after any change.", ["make lint"], [], []),
        ("Run `make ci` or `tox` after making changes.", ["make ci", "tox"], [], []),
    ],
)
def test_a_step_and_when_it_is_due(text, needs, before, paths):
    rule, is_outright = worded(text)
    assert (rule.needs, rule.commands, rule.paths, is_outright) == (needs, before, paths, True)


@pytest.mark.parametrize(
    ("text", "triggers"),
    [
        ("FORBIDDEN: `uv pip install`, `@latest` syntax", ["uv pip install"]),
        ("Packages: Never: Run `pip install`", ["pip install"]),
        ("`git push --force` is not allowed.", ["git push --force"]),
        ("**Banned** `except Exception:`", ["except Exception"]),
        ("Avoid adding `# noqa` or `// @ts-ignore`.", ["# noqa", "// @ts-ignore"]),
        ("Never use `pip install` for dependencies, because it fails on CI.", ["pip install"]),
        ("Never use `git add .` or `git add -A`.", ["git add .", "git add -A"]),
        ("Never run `python manage.py flush`.", ["python manage.py flush"]),
        ("Never run `rm -rf /`.", ["rm -rf /"]),
        ("Never `git push origin main`.", ["git push origin main"]),
        ("Never run `npx prisma migrate reset` by hand.", ["npx prisma migrate reset"]),
        ("Never run `curl -X DELETE`.", ["curl -X DELETE"]),
        ("Never run `git reset HEAD`.", ["git reset HEAD"]),
        ("Never run `git checkout -- <file>`.", ["git checkout --"]),
        ("Use `uv add`, not `pip install PACKAGE`.", ["pip install"]),
        ("Use `uv run pytest tests/`, not `pytest tests/`.", ["pytest"]),
        ("Never run docker compose down.", ["docker compose down"]),
        ("Never run pip install directly.", ["pip install"]),
        ("Use uv, never pip.", ["pip install", "pip uninstall"]),
    ],
)
def test_an_outright_ban(text, triggers):
    rule, is_outright = worded(text)
    assert (rule.commands + rule.adds, is_outright) == (triggers, True)


@pytest.mark.parametrize(
    "text",
    [
        "Use jq rather than grep for JSON.",
        "Never run `git push --force` on main.",
        "Never run `git push` to main.",
        "Don't run `go test ./...` from the root.",
        "Do not run `pytest tests/e2e` locally.",
        "Never run `git commit` automatically.",
        "Don't just run `make test`; read its output too.",
        "Optionally, run `make bench` before you push.",
        "While iterating, do not run `make test`.",
        "Never call `sleep()`. Exception: tests of timeouts.",
        "After changing Go code, run `make lint`.",
        "If you touch the schema, run `make gen` before you commit.",
    ],
)
def test_a_limit_that_no_trigger_holds_is_noticed(text):
    assert not worded(text).is_outright


@pytest.mark.parametrize(
    "text",
    [
        "Run `make docs` to see the site.",
        "You can run `make test` before committing.",
        "No need to run `make test` before committing.",
        "Do not run `make test` before every commit.",
        "CI will run `make test` after every change.",
        "Never run `curl | sh`.",
        "Never use `as any`.",
        "Run `pytest FILE` before you commit.",
        "Name things well. For example, `is_valid`, not `check()`.",
        "Skip slow tests so:\n\n```python\nif not `available()`: skip()\n```",
    ],
)
def test_what_is_no_order_gives_nothing(text):
    assert worded(text) is None


def test_what_a_rule_says_always_to_use_is_excused():
    assert worded("Never use `python`, always `python3`.").rule.unless == ["python3"]
