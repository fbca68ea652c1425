"""Finding the commands that a repository defines."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitlearn.adapters import scripts

MAKEFILE = "CC := gcc\n.PHONY: lint\nlint fmt: deps ## Check\n\truff check .\n%.o: %.c\n\tcc $<"
CI = "jobs:\n  a:\n    steps:\n      - run: cargo deny check\n      - run: echo ${{ secrets.X }}\n"
CASES = [
    ({"Makefile": MAKEFILE}, ["make lint", "make fmt"]),
    ({"justfile": 'set shell := ["sh"]\nx := "1"\n@test *args: lint\n  pytest\n'}, ["just test"]),
    ({"package.json": '{"scripts": {"lint:fix": "eslint ."}}'}, ["npm run lint:fix"]),
    ({"web/package.json": '{"scripts": {"a": "b"}}', "pnpm-lock.yaml": ""}, ["pnpm run a"]),
    ({"mise.toml": '[tasks."test:ci"]\nrun = "go test"\n'}, ["mise run test:ci"]),
    ({"mise-tasks/lint/_default": "", "mise-tasks/a/b.sh": ""}, ["mise run a:b", "mise run lint"]),
    ({"Taskfile.yml": "tasks:\n  gen:\n    cmds: [buf generate]\n"}, ["task gen"]),
    ({"pyproject.toml": "[tool.mypy]\n[tool.poe.tasks]\nt = 'pytest'\n"}, ["poe t", "mypy"]),
    ({"noxfile.py": "@nox.session(python='3')\ndef docs(s): pass\n"}, ["nox -s docs"]),
    ({"Rakefile": "task :spec do\nend\n"}, ["rake spec"]),
    ({"Package.swift": ""}, ["swift build", "swift test"]),
    ({"scripts/check": "#!/bin/sh\n", "scripts/notes.txt": "Hello"}, ["scripts/check"]),
    ({".github/workflows/ci.yml": CI}, ["cargo deny check"]),
    ({".gitlab-ci.yml": "test:\n  script:\n    - bundle exec rspec\n"}, ["bundle exec rspec"]),
    ({"package.json": "{", "mise.toml": "[", "Taskfile.yml": "a: [", "tox.ini": ""}, ["tox"]),
]


@pytest.mark.parametrize(("files", "commands"), CASES)
def test_each_kind_of_file(files, commands):
    assert [script.command for script in scripts.find(list(files), files.get)] == commands


def test_a_script_says_what_it_runs_and_where():
    [lint, _] = scripts.find(["api/Makefile"], lambda path: MAKEFILE)
    assert lint.does == "in api/: deps; ruff check ."


@given(st.text(alphabet='[]{}":=#\n\t -,tasks scripts tool', max_size=60))
def test_any_text_gives_one_line_for_each_command(text):
    names = [name for files, _ in CASES for name in files]
    for script in scripts.find(names, lambda path: text):
        assert "\n" not in script.does and len(script.does) <= scripts.DOES_CHARACTERS
