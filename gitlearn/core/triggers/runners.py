"""Programs that run another program, and where its words begin."""

from __future__ import annotations

import re
from typing import NamedTuple

SHELLS = ("sh", "bash", "zsh", "dash", "ksh")
MAX_LAYERS = 8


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
    # Any word that is not their own runs an installed program, so these come last.
    "pnpm": _PACKAGE_MANAGER,
    "yarn": _PACKAGE_MANAGER,
}
_OWN_WORDS = ("add", "env", "install", "link", "ls", "npm", "patch", "rm", "test", "unlink")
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


def names_of(word: str) -> tuple[str, str]:
    """A program's name without its folder, then without its version too: `pip3` is `pip`."""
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
    for name, runner in _RUNNERS.items():
        first, *subcommands = name.split()
        if first == program and (inner := _after(runner, subcommands, rest)):
            return [] if name in ("pnpm", "yarn") and inner[0] in _OWN_WORDS else inner
    return []


def _after(runner: _Runner, subcommands: list[str], words: list[str]) -> list[str]:
    """What follows a runner's subcommands, options, variables and operands."""
    expected: list[str | None] = [*subcommands, *[None] * runner.operands]
    valued = runner.valued.split()
    place = 0
    while place < len(words):
        word = words[place]
        if word.startswith("-") or re.match(r"\w+=", word):
            place += word in valued
        elif not expected:
            return words[place:]
        elif expected.pop(0) not in (word, None):
            return []
        place += 1
    return []


def _interpreted(program: str, words: list[str]) -> list[str]:
    """The module or the script that an interpreter runs."""
    for place, word in enumerate(words):
        if re.fullmatch(r"-[a-zA-Z]*c", word) or word == "-":
            break
        if word.startswith("-m") and word != "-m" and program not in SHELLS:
            return [word[2:], *words[place + 1 :]]
        is_value = place > 0 and re.fullmatch(r"-[a-z]*[oWX]", words[place - 1])
        if not word.startswith("-") and not is_value:
            return words[place:]
    return []


def script_of(words: list[str], standard_input: str) -> str:
    """The text that a command runs as shell, if it does."""
    program, rest = names_of(words[0])[1], words[1:]
    if program in SHELLS:
        for place, word in enumerate(rest[:-1]):
            if re.fullmatch(r"-[a-zA-Z]*c[a-z]*", word):
                return rest[place + 1]
        return standard_input
    if program == "eval":
        return " ".join(rest)
    if program == "git" and rest[:2] == ["submodule", "foreach"]:
        return " ".join(_after(_Runner(), [], rest[2:]))
    return ""
