import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitlearn.core import scopes
from gitlearn.core.model import Learning
from gitlearn.core.triggers import advice, commands, patterns
from gitlearn.core.triggers.added import Addition
from gitlearn.core.triggers.implicit import implied

RUNS = {
    "cargo publish": [
        "cargo -q publish",
        "RUST_LOG=1 timeout -k 3 60 nice -n 5 cargo publish",
        "echo $(cargo publish)",
        'for c in a b; do (cd "$c" && cargo "publish"); done',
        "bash <<EOF\ncargo publish\nEOF",
        "find . -name x -exec cargo publish \\;",
        "eval 'cargo publish'",
    ],
    "git push --force": ["git -C x push -uf origin main", "ls | xargs -I {} git push {} --force"],
    "git push * main": ["git push -u origin main"],
    "git push origin main": ["git push origin HEAD:main", "git push origin +a:refs/heads/main"],
    "git add .": ["git add ./"],
    "git push ci.skip": ["git push -o ci.skip"],
    "git push *example.com*": ["git push git@example.com:a/b x"],
    "rm -rf node_modules": ["rm -fr dist ./node_modules/"],
    "npm install -g": ["npm i x --global"],
    "manage.py migrate": ["uv run --with x python3 manage.py migrate"],
    "./deploy.sh": ["bash -e scripts/deploy.sh prod"],
    "go test -race": ["go test ./... -race"],
    "jest": ["npx -y jest@29", "yarn jest"],
}
SPARES = {
    "cargo publish": ["cargo publish --help", "# cargo publish", "echo 'x; cargo publish'"],
    "git push": ["git --no-pager stash push", "git commit -m push", "git -C push status"],
    "git commit --no-verify": ["git commit -m -n", "git commit -mnew", "git commit -- -n"],
    "docker compose build": ["docker compose run app build"],
    "go test -race": ["go test -cover -a"],
    "python2": ["python3 x.py", "command -v python2"],
    "rm": ["pnpm rm left-pad"],
    "git add .": ["git -C . add a.py"],
    "git push origin main": ["git push origin main:feature"],
    "git push origin :main": ["git push origin main"],
    "git push * *:*": ["git push origin feature"],
}


@pytest.mark.parametrize(("cases", "matches"), [(RUNS, True), (SPARES, False)])
def test_a_command_matches_what_would_run(cases, matches):
    pairs = [(pattern, script) for pattern, scripts in cases.items() for script in scripts]
    assert [p for p in pairs if bool(commands.matching([p[0]], [], p[1])) != matches] == []
    for pattern, script in pairs if matches else []:
        assert patterns.words_of(script) >= set(commands.key_words(pattern))


SHELL = st.lists(
    st.sampled_from([*"'\"`\\;|&()<>{}$#\n= é\0\ud800", "sh -c ", "<<E\n", "pip ", "-", "sudo "])
)


@given(SHELL, SHELL)
def test_no_script_or_pattern_breaks_the_matcher_and_quoted_text_never_matches(script, pattern):
    commands.matching(["".join(pattern)], [], "".join(script))
    quoted = "".join(script).replace("'", "").replace("\0", "")
    assert commands.matching(["pip"], [], f"echo '{quoted}'") == []


def test_a_very_long_chain_is_no_trouble():
    assert commands.matching(["pip"], [], "true && " * 1500 + "pip")


TEXT = st.text("ab (", max_size=8)


@given(st.lists(TEXT.filter(bool), min_size=1, max_size=3), st.lists(TEXT, max_size=3))
def test_a_pattern_agrees_with_the_obvious_expression(parts, line):
    line, pattern = "".join(line), "*".join(parts)
    edge = r"(?:(?<![ab])|(?![ab]))"
    expected = re.search(edge + ".*".join(map(re.escape, parts)) + edge, line)
    assert patterns.occurs([pattern], line) == bool(expected)
    assert not expected or patterns.words_of(line) >= set(patterns.key_words(pattern))


def test_a_star_can_be_literal_and_an_underscore_marks_part_of_a_name():
    assert [patterns.occurs(["import \\*"], line) for line in ("import *", "import x")] == [
        True,
        False,
    ]
    assert patterns.occurs(["def test_"], "def test_login():")
    assert [patterns.occurs(["func test"], "func testIt", loosely=x) for x in (False, True)] == [
        False,
        True,
    ]


LINES = st.lists(st.sampled_from(["a", "b", "c", ""]), min_size=1, max_size=8)


@given(LINES, LINES)
def test_the_new_lines_are_exactly_those_in_excess(before, after):
    new = Addition("f", "\n".join(before), "\n".join(after)).new
    for line in set(after):
        assert sum(after[n] == line for n in new) == max(after.count(line) - before.count(line), 0)


@given(st.lists(st.sampled_from(["a/", "*.py", "!a/b*", "/c", "**/b.py", "{a,c}/**", "[ac]/b.py"])))
def test_the_quick_scope_search_finds_what_plain_matching_does(scope):
    paths = ["a/b.py", "c/b.py", "c", "d/a/x", "b.txt"]
    expected = {path for path in paths if scopes.matches(scope, [path])}
    assert set(scopes.Paths(paths).within(scope)) == expected


def test_code_spans_imply_triggers():
    found = implied("Run `make lint` on `src/a.py`, call `getUser(id)`, and never `return`.")
    assert found == (["**/src/a.py"], ["make lint"], ["getUser("])


@pytest.mark.parametrize(
    ("text", "command", "unless"),
    [
        ("Use `uv add`, not `pip install`.", "pip install", []),
        ("Never run pip install.", "pip install", []),
        ("Run `uv run pytest` instead of `pytest`.", "pytest", ["uv run"]),
        ("Use `python3`, not `python`.", "python", ["python3"]),
        (
            "Don't use `git push --force`; use `git push --force-with-lease`.",
            "git push --force",
            [],
        ),
        ("Do not make up names.", None, None),
        ("Never log passwords.", None, None),
    ],
)
def test_plain_wording_gives_a_command_to_enforce(text, command, unless):
    rule = advice.enforceable(Learning("id", "", text), triggers_describe_mistake=False)
    assert (rule and (rule.commands, rule.unless)) == (command and ([command], unless))


@pytest.mark.parametrize(
    ("pattern", "script", "matches"),
    [
        ("git commit --no-verify", "git commit -uno -m x", False),
        ("pytest -n", "pytest -kunit", False),
        ("pytest -n", "pytest -n4", True),
        ("npm install", "npm --silent run install", False),
        ("sed -i", "sed -i.bak s/a/b/ f", True),
        ("tail -n", "tail -n4 f", True),
        ("make deploy", "make build deploy", True),
        ("make deploy", "make -C deploy build", False),
        ("git push --force", "git push origin main 2>&1 --force", True),
    ],
)
def test_joined_values_targets_and_redirections(pattern, script, matches):
    assert bool(commands.matching([pattern], [], script)) == matches


PIP = ["pip install", "pip uninstall"]
NPM = ["npm install", "npm ci", "npm uninstall", "npm update"]


def offered(text):
    rule = advice.enforceable(Learning("id", "", text), triggers_describe_mistake=False)
    return rule and (rule.commands + rule.adds, rule.paths)


@pytest.mark.parametrize(
    "text",
    [
        "Do not skip `cargo clippy`.",
        "Don't run `pytest` without `-x`.",
        "Do not worry if `make lint` prints warnings.",
        "Never run `git commit` before `make test`.",
        "Do not edit what `make docs` writes.",
        "Never remove `flush()` from a writer.",
        "Never merge with `make test` failing.",
        "Do not run `pytest` with `-n`.",
        "Do not use `npm` and `yarn` together.",
        "Don't use `print()` other than in `scripts/`.",
    ],
)
def test_what_a_rule_requires_or_only_mentions_is_never_offered(text):
    assert offered(text) is None


@pytest.mark.parametrize(
    ("text", "triggers", "paths"),
    [
        ("Use `pnpm`, not `npm` or `yarn`.", [*NPM, "yarn"], []),
        ("Never use `pip`, `conda`, or `poetry`; use `uv`.", [*PIP, "conda", "poetry"], []),
        ("Never use `pip`, `uv` is our tool.", PIP, []),
        ("Do NOT Use **`pip install`**.", ["pip install"], []),
        ("Avoid commands like `pip install`.", ["pip install"], []),
        ("Never call `get()` because the wrapper lives in `src/http.py`.", ["get("], []),
        ("Do not install packages with `pip install`.", ["pip install"], []),
        ("Avoid using bare `print()` in `Handler`.", ["print("], []),
        ("Don't use `print()` in `src/`; use `logger.info()`.", ["print("], ["src/"]),
    ],
)
def test_the_offer_has_all_that_is_forbidden_and_where(text, triggers, paths):
    assert offered(text) == (triggers, paths)


def test_an_excuse_that_is_a_runner_allows_for_its_options():
    scripts = ["uv -q run pytest", "uv --directory api run pytest", "uvx pytest", "pytest"]
    refused = [script for script in scripts if commands.matching(["pytest"], ["uv run"], script)]
    assert refused == scripts[2:]
    assert commands.matching(["rm -rf"], ["rm -rf node_modules"], "rm -rf src node_modules")
