"""Common developer tools, grouped with those that can stand in for them."""

from __future__ import annotations

_FAMILIES = [
    frozenset(family.split())
    for family in (
        "npm pnpm yarn bun deno",
        "npx pnpx bunx",
        "node bun deno tsx ts-node",
        "pip pip3 uv poetry pipenv pdm conda mamba micromamba pipx hatch",
        "python python2 python3 py",
        "pytest unittest nose tox nox",
        "jest vitest mocha",
        "black ruff flake8 pylint isort yapf",
        "mypy pyright",
        "eslint prettier biome oxlint",
        "webpack vite rollup esbuild",
        "make gmake just task ninja",
        "gradle gradlew mvn mvnw maven",
        "bazel bazelisk",
        "gcc clang cc g++ clang++",
        "docker podman nerdctl docker-compose podman-compose",
        "terraform tofu",
        "apt apt-get dnf yum apk brew",
        "sh bash zsh",
        "curl wget",
        "grep rg ripgrep",
        "playwright cypress selenium puppeteer",
    )
]
TOOLS = frozenset[str]().union(*_FAMILIES)


def interchangeable(one: str, other: str) -> bool:
    return any(one in family and other in family for family in _FAMILIES)
