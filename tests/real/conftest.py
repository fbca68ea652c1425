import os
import shutil
import socket
from pathlib import Path

import pytest
from agents import AGENTS
from scripted_model import ScriptedModel

PROGRAMS = os.environ.get("REAL_PROGRAMS")


@pytest.fixture(scope="session")
def program():
    """The path of a program that `make test-real` has installed."""
    if not PROGRAMS or [name for _, name in socket.if_nameindex()] != ["lo"]:
        pytest.skip("run `make test-real`, which leaves these tests no network but loopback")

    def find(path):
        if not Path(PROGRAMS, path).exists():
            pytest.skip(f"{path.partition('/')[0]} could not be installed")
        return Path(PROGRAMS, path)

    return find


@pytest.fixture(params=AGENTS)
def agent(request, program, repo, tmp_path, monkeypatch):
    """Its PATH has no agent program but this one."""
    name, folder = AGENTS[request.param].name, tmp_path / "bin"
    folder.mkdir()
    (folder / name).symlink_to(program(f"{request.param}/node_modules/.bin/{name}"))
    for tool in ("gitlearn", "node", "git", "sh", "bash", "env", "sed", "touch", "cat", "uname"):
        (folder / tool).symlink_to(shutil.which(tool))
    with ScriptedModel() as model:
        agent = AGENTS[request.param](repo, model)
        common = {"PATH": str(folder), "SHELL": str(folder / "bash"), "TERM": "dumb"}
        for key, value in (common | agent.configure()).items():
            monkeypatch.setenv(key, value)
        yield agent
        shutil.rmtree(agent.home.path / ".cache", ignore_errors=True)
