"""The commands that a repository has, as its task runners, build tools and CI define them."""

from __future__ import annotations

import json
import posixpath
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import tomlkit

from gitlearn.adapters.configfiles import jsonc
from gitlearn.core.decoding import load_yaml
from gitlearn.core.errors import GitlearnError
from gitlearn.core.guards.checks import redact
from gitlearn.core.text import one_line

# In a monorepo, those nearest the root are read.
MAX_FILES = 100
DOES_CHARACTERS = 120
# These run only what the repository defines.
TASK_RUNNERS = ("make", "just", "mise", "task", "npm", "pnpm", "yarn", "rake", "poe", "nox")

# The usual checks of a project that has such a file.
_BUILD_TOOLS = {
    "Cargo.toml": "cargo fmt, cargo clippy, cargo check, cargo build, cargo test",
    "go.mod": "gofmt, go vet, go build, go test, go generate, go mod tidy",
    "Package.swift": "swift build, swift test",
    "pom.xml": "mvn compile, mvn test, mvn verify",
    "gradlew": "./gradlew build, ./gradlew check, ./gradlew test",
    "mix.exs": "mix format, mix compile, mix test",
    "tsconfig.json": "tsc",
    "tox.ini": "tox",
    "pytest.ini": "pytest",
    "mypy.ini": "mypy",
    "ruff.toml": "ruff check, ruff format",
    ".rspec": "rspec",
    ".rubocop.yml": "rubocop",
    ".golangci.yml": "golangci-lint run",
    ".golangci.yaml": "golangci-lint run",
    ".pre-commit-config.yaml": "pre-commit run",
}
_PYTHON_TOOLS = {
    "pytest": "pytest",
    "ruff": "ruff check, ruff format",
    "mypy": "mypy",
    "pyright": "pyright",
    "black": "black",
    "tox": "tox",
}
_PYTHON_TASKS = {
    "poe": ("poe", "tasks"),
    "pdm run": ("pdm", "scripts"),
    "task": ("taskipy", "tasks"),
    "pixi run": ("pixi", "tasks"),
    "hatch run": ("hatch", "envs", "default", "scripts"),
}
_LOCK_FILES = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
}
_MISE_TASK = r"(?:^|/)(?:\.?mise[-/]tasks|\.config/mise/tasks)/(.+)"

# Each reader takes a file's path and text, and yields commands with what each does.
Found = Iterator[tuple[str, str]]


class Script(NamedTuple):
    command: str
    # The start of its definition, with the other tasks that it runs.
    does: str = ""


def find(files: list[str], read: Callable[[str], str]) -> list[Script]:
    """Those of the root come first, and CI's last. A file that cannot be parsed gives none."""
    manager = next((name for lock, name in _LOCK_FILES.items() if lock in files), "npm")
    sources = []
    for path in files:
        for rank, (pattern, reader) in enumerate(_READERS):
            if pattern.search(path):
                sources.append((rank, path.count("/"), path, reader))
                break
    sources.sort(key=lambda source: source[1])
    found: dict[str, str] = {}
    for _, _, path, reader in sorted(sources[:MAX_FILES], key=lambda source: source[:3]):
        try:
            for command, does in reader(path, read(path)):
                if reader is _package_json:
                    command = f"{manager} run {command}"
                # Redacted before it is cut, so that no cut leaves half a secret unrecognised.
                found.setdefault(command, one_line(redact(does), DOES_CHARACTERS))
        except (GitlearnError, ValueError, RecursionError):
            continue
    return [Script(command, does) for command, does in found.items()]


def _inside(value: Any, *keys: str) -> dict[Any, Any]:
    found = jsonc.at(value, *keys)
    return found if isinstance(found, dict) else {}


def _definition(task: Any) -> str:
    """A task is one line, a list of them, or a table that holds those."""
    if isinstance(task, list):
        return "; ".join(filter(None, map(_definition, task)))
    if isinstance(task, dict):
        keys = "depends deps dependencies run cmd cmds command task shell sequence composite"
        return _definition([task[key] for key in keys.split() if key in task])
    return task if isinstance(task, str) else ""


def _placed(path: str, does: str) -> str:
    folder = posixpath.dirname(path)
    return f"in {folder}/: {does}" if folder and not folder.startswith(".") else does


def _tasks(runner: str, table: dict[Any, Any], path: str) -> Found:
    for name, task in table.items():
        yield f"{runner} {name}".strip(), _placed(path, _definition(task))


def _makefile(path: str, text: str) -> Found:
    target = r"(?m)^([A-Za-z][\w./ -]*?) *::?(?![:=])([^=#\n]*)(?:#.*)?\n((?:\t.*\n)*)"
    for names, first, recipe in re.findall(target, text + "\n"):
        for name in names.split():
            yield f"make {name}", _placed(path, _definition([first.strip(), recipe]))


def _justfile(path: str, text: str) -> Found:
    recipe = r"(?m)^@?([A-Za-z][\w-]*)(?: [^:\n]*)?:(?!=)(.*)\n((?:[ \t]+.*\n)*)"
    for name, first, body in re.findall(recipe, text + "\n"):
        yield f"just {name}", _placed(path, _definition([first.strip(), body]))


def _package_json(path: str, text: str) -> Found:
    return _tasks("", _inside(json.loads(text), "scripts"), path)


def _composer_json(path: str, text: str) -> Found:
    return _tasks("composer", _inside(json.loads(text), "scripts"), path)


def _deno_json(path: str, text: str) -> Found:
    return _tasks("deno task", _inside(json.loads(text), "tasks"), path)


def _taskfile(path: str, text: str) -> Found:
    return _tasks("task", _inside(load_yaml(text, path), "tasks"), path)


def _mise_toml(path: str, text: str) -> Found:
    return _tasks("mise run", _inside(tomlkit.parse(text).unwrap(), "tasks"), path)


def _mise_task(path: str, text: str) -> Found:
    name = re.findall(_MISE_TASK, path)[0].removesuffix("/_default")
    first = re.findall(r"(?m)^# ?\[?MISE\]? (depends.*)", text)
    body = re.sub(r"(?m)^(?:#|set -).*", "", text)
    yield "mise run " + posixpath.splitext(name)[0].replace("/", ":"), _definition([*first, body])


def _pyproject(path: str, text: str) -> Found:
    tools = _inside(tomlkit.parse(text).unwrap(), "tool")
    for runner, keys in _PYTHON_TASKS.items():
        yield from _tasks(runner, _inside(tools, *keys), path)
    for tool, commands in _PYTHON_TOOLS.items():
        if tool in tools:
            yield from ((command, "") for command in commands.split(", "))


def _rakefile(path: str, text: str) -> Found:
    for name in re.findall(r"""(?m)^(?:task|\S+Task\.new)[ (]:?["']?(\w+)""", text):
        yield f"rake {name}", ""


def _noxfile(path: str, text: str) -> Found:
    for name in re.findall(r"(?m)^@(?:nox\.)?session.*\ndef (\w+)", text):
        yield f"nox -s {name}", ""


def _build_tool(path: str, text: str) -> Found:
    for command in _BUILD_TOOLS[posixpath.basename(path)].split(", "):
        yield command, ""


def _executable(path: str, text: str) -> Found:
    if text.startswith("#!"):
        yield path, ""


def _ci(path: str, text: str) -> Found:
    for script in _steps(load_yaml(text, path)):
        # A long script is the job's own plumbing, and so is a line that needs its variables.
        lines = script.strip().splitlines()
        if len(lines) > 3:
            continue
        for line in lines:
            if re.fullmatch(r"[\w./][^$\\<>|;#]{0,100}", line):
                yield line.strip(), "in CI"


def _steps(value: Any, is_script: bool = False) -> Iterator[str]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _steps(inner, key in ("run", "script", "command"))
    elif isinstance(value, list):
        for inner in value:
            yield from _steps(inner, is_script)
    elif is_script and isinstance(value, str):
        yield value


def _named(names: str) -> re.Pattern[str]:
    return re.compile(rf"(?:^|/)(?:{names})$")


_READERS: list[tuple[re.Pattern[str], Callable[[str, str], Found]]] = [
    (_named(r"(?:GNU)?[Mm]akefile|[^/]+\.mk"), _makefile),
    (_named(r"\.?[Jj]ustfile"), _justfile),
    (_named(r"\.?mise\.toml|\.?mise/config\.toml"), _mise_toml),
    (re.compile(_MISE_TASK), _mise_task),
    (_named(r"[Tt]askfile\.ya?ml"), _taskfile),
    (_named(r"package\.json"), _package_json),
    (_named(r"composer\.json"), _composer_json),
    (_named(r"deno\.json"), _deno_json),
    (_named(r"pyproject\.toml"), _pyproject),
    (_named("Rakefile"), _rakefile),
    (_named(r"noxfile\.py"), _noxfile),
    (_named("|".join(map(re.escape, _BUILD_TOOLS))), _build_tool),
    (re.compile(r"^(?:scripts?|bin|tools|hack)/[^/]+$"), _executable),
    (re.compile(r"^\.(?:github|gitea|forgejo)/workflows/[^/]+\.ya?ml$"), _ci),
    (re.compile(r"^(?:\.gitlab-ci|\.circleci/config)\.yml$"), _ci),
]
