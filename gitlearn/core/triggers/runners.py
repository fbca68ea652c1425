"""Programs that run another program, and where its words begin."""

from __future__ import annotations

import re
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from gitlearn.core.triggers import programs

SHELLS = ("sh", "bash", "zsh", "dash", "ksh")
MAX_LAYERS = 8
_LONGEST_PROGRAM = 256


class _Runner(NamedTuple):
    # Its options that take a value.
    valued: str = ""
    # How many words of its own come before the command, such as a container's name.
    operands: int = 0


_UV = _Runner(
    "--with -w --with-requirements --with-editable --from --python -p --project --directory "
    "--package --group --only-group --extra --env-file --index"
)
_NPX = _Runner("-p --package -w --workspace --prefix")
_PACKAGE_MANAGER = _Runner("--filter -F -C --dir --cwd --package")
_CONDA = _Runner("-n --name -p --prefix --cwd")
_CONTAINER = _Runner(
    "-e --env --env-file -u --user -w --workdir -v --volume -p --publish --name --network "
    "--entrypoint --platform --mount -f --file --profile --project-name",
    operands=1,
)
_RUNNERS = {
    **dict.fromkeys(("nohup", "command", "builtin", "setsid", "caffeinate"), _Runner()),
    **dict.fromkeys(("poetry run", "pipenv run", "pdm run", "hatch run", "rye run"), _Runner()),
    **dict.fromkeys(("bundle exec", "cross-env", "corepack", "xvfb-run", "stdbuf"), _Runner()),
    **dict.fromkeys(("sudo", "doas"), _Runner("-u --user -g --group -h -p -C -D -R -T -U")),
    **dict.fromkeys(("uv run", "uv tool run", "uvx"), _UV),
    **dict.fromkeys(("npx", "pnpx", "bunx", "bun x", "npm exec"), _NPX),
    **dict.fromkeys(("pnpm exec", "pnpm dlx", "yarn exec", "yarn dlx"), _PACKAGE_MANAGER),
    **dict.fromkeys(("conda run", "mamba run", "micromamba run"), _CONDA),
    **dict.fromkeys(("docker exec", "docker run", "podman exec", "podman run"), _CONTAINER),
    **dict.fromkeys(("docker compose exec", "docker compose run"), _CONTAINER),
    **dict.fromkeys(("docker-compose exec", "docker-compose run"), _CONTAINER),
    "env": _Runner("-u --unset -C --chdir"),
    "exec": _Runner("-a"),
    "time": _Runner("-f -o"),
    "nice": _Runner("-n"),
    "watch": _Runner("-n --interval"),
    "timeout": _Runner("-s --signal -k --kill-after", operands=1),
    "flock": _Runner("-w", operands=1),
    "xargs": _Runner("-I -n -P -L -d -a -E -s"),
    "pipx run": _Runner("--spec --python"),
    "pixi run": _Runner("-e --environment"),
    "coverage run": _Runner("--source --rcfile"),
    "direnv exec": _Runner(operands=1),
    **dict.fromkeys(("yarn run", "bun run"), _PACKAGE_MANAGER),
    **dict.fromkeys(("yarn workspace NAME run", "yarn workspace NAME"), _PACKAGE_MANAGER),
    # Any word that is not their own runs an installed program, so these come last.
    "pnpm": _PACKAGE_MANAGER,
    "yarn": _PACKAGE_MANAGER,
}
# These only find the program or its environment, so a step is the same step without them.
_LAUNCHERS = (
    *("uv run", "uvx", "poetry run", "pipenv run", "pdm run", "hatch run", "rye run", "pipx run"),
    *("npx", "pnpx", "bunx", "bun x", "npm exec", "pnpm exec", "yarn exec", "bundle exec"),
    *("python -m", "python", "sh", "bash"),
)
# With these, a command's paths are those of a container or a cluster.
_ELSEWHERE = ("docker", "podman", "docker-compose", "kubectl")
# These run whatever follows `--`.
_AFTER_DASHES = ("kubectl", "mise", "dotenv", "op", "doppler", "aws-vault")
# The options with which a program works in another folder than the shell's.
_FOLDER_OPTIONS = {
    **dict.fromkeys(("git", "go", "cargo", "ninja"), "-C"),
    **dict.fromkeys(("make", "poetry"), "-C --directory"),
    **dict.fromkeys(("yarn", "bun"), "--cwd"),
    **dict.fromkeys(("terraform", "tofu"), "-chdir"),
    "npm": "-C --prefix",
    "pnpm": "-C --dir",
    "uv": "--directory --project",
    "env": "-C --chdir",
    "just": "-d --working-directory",
    "gradle": "-p --project-dir",
}


def folder_option(words: list[str]) -> str | None:
    """The folder that a command is told to work in, as in `make -C api`."""
    program = names_of(words[0])[1]
    options = _FOLDER_OPTIONS.get(program, "").split()
    for word, following in zip(words[1:], [*words[2:], ""], strict=False):
        name, equals, value = word.partition("=")
        if name in options:
            return value if equals else following
        # After git's subcommand, `-C` means other things.
        if word == "--" or (program == "git" and word.isalpha()):
            break
    return None


@lru_cache(maxsize=1024)
def names_of(word: str) -> tuple[str, str]:
    """A program's name without its folder, then without its version too: `pip3` is `pip`."""
    word = word[-_LONGEST_PROGRAM:]
    name = re.sub(r"(?<=.)@[^/]*$|\.(exe|cmd)$", "", word).rpartition("/")[2]
    return name, re.sub(r"(?<=[a-z])-?[\d.]+$", "", name)


def is_runner(words: str) -> bool:
    return words in _RUNNERS


def forms(words: list[str]) -> list[list[str]]:
    """A command as written, and then without each runner in turn."""
    found = [words]
    while len(found) < MAX_LAYERS and (inner := _inner(found[-1])):
        found.append(inner)
    return found


def _inner(words: list[str]) -> list[str]:
    program, rest = names_of(words[0])[1], words[1:]
    if program in ("python", "py") or program in SHELLS:
        return _interpreted(program, rest)
    if program == "find":
        start = next((n for n, word in enumerate(rest) if word in ("-exec", "-execdir")), None)
        return [] if start is None else rest[start + 1 :]
    if program in _AFTER_DASHES:
        return rest[rest.index("--") + 1 :] if "--" in rest else []
    if program == "command" and rest[:1] in (["-v"], ["-V"]):
        return []
    for subcommands, runner in _runners_by_program().get(program, []):
        if inner := _after(runner, subcommands, rest):
            may_be_own = runner is _PACKAGE_MANAGER and subcommands[-1:] not in (["exec"], ["dlx"])
            return [] if may_be_own and inner[0] in (*programs.OWN_WORDS, "test") else inner
    return []


@lru_cache(maxsize=1)
def _runners_by_program() -> dict[str, list[tuple[list[str], _Runner]]]:
    found: dict[str, list[tuple[list[str], _Runner]]] = {}
    for name, runner in _RUNNERS.items():
        program, *subcommands = name.split()
        found.setdefault(program, []).append((subcommands, runner))
    return found


def without_launcher(words: list[str]) -> list[str]:
    """The command after `uv run` or the like. Empty if there is none, or if it has options."""
    written = [names_of(words[0])[1], *words[1:]]
    for launcher in _LAUNCHERS:
        count = len(launcher.split())
        inner = words[count:]
        if written[:count] == launcher.split() and inner and not inner[0].startswith("-"):
            return inner
    return []


def package_script(words: list[str]) -> list[str]:
    """The script of package.json that a command runs, with its arguments and the manager's."""
    program = names_of(words[0])[1]
    if program not in programs.PACKAGE_MANAGERS:
        return []
    rest = words[3:] if words[1:2] == ["workspace"] else words[1:]
    options = _Runner(programs.VALUED["npm"]) if program == "npm" else _PACKAGE_MANAGER
    script = _after(options, [], rest)
    if not script:
        return []
    script[0] = programs.SAME_SUBCOMMANDS.get(program, {}).get(script[0], script[0])
    before = rest[: len(rest) - len(script)]
    if script[0] == "run":
        named = _after(options, [], script[1:])
        return named and named + before + script[1 : len(script) - len(named)]
    if program == "npm":
        is_script = script[0] in programs.NPM_SCRIPTS
    elif program == "bun" and script[0] in programs.BUN_OWN_WORDS:
        is_script = False
    else:
        is_script = script[0] not in programs.OWN_WORDS
    return script + before if is_script else []


def is_elsewhere(forms: list[list[str]]) -> bool:
    return any(names_of(form[0])[1] in _ELSEWHERE for form in forms[:-1])


def is_detached(forms: list[list[str]]) -> bool:
    """Whether a runner's status says nothing of how the command that it runs has ended."""
    for outer, inner in pairwise(forms):
        program = names_of(outer[0])[1]
        own_words = outer[: len(outer) - len(inner)]
        if program in ("find", "watch", "setsid"):
            return True
        if program in _ELSEWHERE and not {"-d", "--detach"}.isdisjoint(own_words):
            return True
    return False


def _after(runner: _Runner, subcommands: list[str], words: list[str]) -> list[str]:
    """What follows a runner's subcommands, options, variables and operands."""
    expected = subcommands + ["NAME"] * runner.operands
    valued = runner.valued.split()
    index = 0
    while index < len(words):
        word = words[index]
        if word.startswith("-") or re.match(r"\w+=", word):
            index += word in valued
        elif not expected:
            return words[index:]
        elif expected.pop(0) not in (word, "NAME"):
            return []
        index += 1
    return []


def _interpreted(program: str, words: list[str]) -> list[str]:
    """The module or the script that an interpreter runs."""
    for index, word in enumerate(words):
        if re.fullmatch(r"-[a-zA-Z]*c", word) or word == "-":
            break
        if word.startswith("-m") and word != "-m" and program not in SHELLS:
            return [word[2:], *words[index + 1 :]]
        is_value = index > 0 and re.fullmatch(r"-[a-z]*[oWX]", words[index - 1])
        if not word.startswith("-") and not is_value:
            return words[index:]
    return []


def script_of(words: list[str], standard_input: str) -> str:
    """The text that a command runs as shell, if it does."""
    program, rest = names_of(words[0])[1], words[1:]
    if program in SHELLS:
        for index, word in enumerate(rest[:-1]):
            if re.fullmatch(r"-[a-zA-Z]*c[a-z]*", word):
                return rest[index + 1]
        return standard_input
    if program == "eval":
        return " ".join(rest)
    if program == "git" and rest[:2] == ["submodule", "foreach"]:
        return " ".join(_after(_Runner(), [], rest[2:]))
    return ""
