"""Every test runs against real git, with a home, config and environment of its own."""

import os
import sys
from pathlib import Path

import pytest
import real_model  # keeps the real environment, so it must be imported before that is sealed
from fake_github import FakeGitHub
from helpers import Repo, Team
from hypothesis import settings

ROOT = Path(__file__).parents[1]
GITCONFIG = """\
[user]
    name = Ada
    email = ada@example.com
[init]
    defaultBranch = main
[advice]
    detachedHead = false
[gc]
    auto = 0
[maintenance]
    auto = false
"""
_KEPT = ("PATH", "TMPDIR", "SYSTEMROOT", "PYTEST_CURRENT_TEST", "PYTEST_XDIST_WORKER")

settings.register_profile("quick", derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def real_environment():
    """For the few tests that install packages, and so need the developer's own settings."""
    return dict(os.environ)


@pytest.fixture(scope="session")
def _commands(tmp_path_factory, real_environment):
    """`gitlearn` and `git-learn` for this checkout, whatever else is installed."""
    folder = tmp_path_factory.mktemp("bin")
    for name in ("gitlearn", "git-learn"):
        script = folder / name
        script.write_text(f"#!{sys.executable}\nfrom gitlearn.__main__ import main\nmain()\n")
        script.chmod(0o755)
    return folder


@pytest.fixture(autouse=True)
def sealed(tmp_path_factory, monkeypatch, _commands):
    home = tmp_path_factory.mktemp("home")
    (home / ".gitconfig").write_text(GITCONFIG)
    for name in os.environ.keys() - set(_KEPT):
        monkeypatch.delenv(name)
    environment = {
        "HOME": home,
        "PATH": os.pathsep.join(
            map(str, [_commands, Path(sys.executable).parent, os.environ["PATH"]])
        ),
        "PYTHONPATH": ROOT,
        "LANG": "C.UTF-8",
        "GIT_CONFIG_NOSYSTEM": 1,
        "GIT_CEILING_DIRECTORIES": tmp_path_factory.getbasetemp(),
        "GIT_TERMINAL_PROMPT": 0,
        "GIT_ALLOW_PROTOCOL": "file",
        "EDITOR": "false",
    }
    for name, value in environment.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.chdir(home)


@pytest.fixture
def unborn(tmp_path):
    return Repo.create(tmp_path / "repo")


@pytest.fixture
def repo(unborn):
    unborn.commit({"README.md": "# App\n"})
    return unborn


@pytest.fixture
def team(tmp_path):
    """A bare remote whose default branch has the pull-request workflow."""
    return Team(tmp_path)


@pytest.fixture
def github(team, monkeypatch):
    """Every clone takes the remote for a repository on this loopback GitHub."""
    with FakeGitHub() as server:
        server.head_sha = lambda branch: team.remote.git("rev-parse", branch, code=None)
        team.remote.git("config", "--global", "gitlearn.forge", "github")
        monkeypatch.setenv("GITHUB_API_URL", server.url)
        monkeypatch.setenv("GH_TOKEN", "test-token")
        yield server


@pytest.fixture
def semantic(monkeypatch):
    """The real embedding model is on disk."""
    real_model.real_model()
    monkeypatch.setenv("HF_HUB_CACHE", real_model.CACHE)
