"""Common developer tools, grouped with those that can stand in for them."""

from __future__ import annotations

from typing import NamedTuple


class _Family(NamedTuple):
    rivals: str = ""
    """A project picks one of these, so a rule for one conflicts with a rule for another."""
    others: str = ""
    """These can do the same work, but may be used side by side or are also ordinary words."""


_FAMILIES = (
    _Family(rivals="npm yarn pnpm bun", others="deno"),
    _Family(rivals="pip uv poetry pipenv conda", others="pip3 pdm mamba micromamba pipx hatch"),
    _Family(rivals="pytest unittest", others="nose tox nox"),
    _Family(rivals="jest vitest mocha"),
    _Family(rivals="maven gradle", others="gradlew mvn mvnw"),
    _Family(others="npx pnpx bunx"),
    _Family(others="node bun deno tsx ts-node"),
    _Family(others="python python2 python3 py"),
    _Family(others="black ruff flake8 pylint isort yapf"),
    _Family(others="mypy pyright"),
    _Family(others="eslint prettier biome oxlint"),
    _Family(others="webpack vite rollup esbuild"),
    _Family(others="make gmake just task ninja"),
    _Family(others="bazel bazelisk"),
    _Family(others="gcc clang cc g++ clang++"),
    _Family(others="docker podman nerdctl docker-compose podman-compose"),
    _Family(others="terraform tofu"),
    _Family(others="apt apt-get dnf yum apk brew"),
    _Family(others="sh bash zsh"),
    _Family(others="curl wget"),
    _Family(others="grep rg ripgrep"),
    _Family(others="playwright cypress selenium puppeteer"),
)
_MEMBERS = [frozenset(family.rivals.split() + family.others.split()) for family in _FAMILIES]

TOOLS = frozenset[str]().union(*_MEMBERS)
RIVAL_TOOLS = tuple(tuple(family.rivals.split()) for family in _FAMILIES if family.rivals)
# "Never use pip" is about these subcommands. `pip list` and `npm view` harm nothing.
INSTALLING = {
    "pip": ("install", "uninstall"),
    "npm": ("install", "ci", "uninstall", "update"),
}


def interchangeable(one: str, other: str) -> bool:
    return any(one in members and other in members for members in _MEMBERS)
