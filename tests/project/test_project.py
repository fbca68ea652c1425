"""The package as it is shipped, and the manual as it is written."""

import os
import re
import runpy
import sys
from pathlib import Path

import pytest
from helpers import Repo

from gitlearn.core.config import Config

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_the_command_reference_is_current():
    generator = runpy.run_path(str(ROOT / "docs/generate_commands.py"))
    assert generator["PAGE"].read_text(encoding="utf-8") == generator["page"](), "run `make docs`"


def test_every_config_key_is_documented():
    page = (ROOT / "docs/config.md").read_text(encoding="utf-8")
    assert [key for key in Config._fields if f"`{key}`" not in page] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
    assert page.name == "README.md" or f"docs/{page.name}" in PAGES[0].read_text(encoding="utf-8")


def test_the_demo(tmp_path):
    output = Repo(tmp_path).process("sh", ROOT / "examples/demo.sh").out
    assert re.search(r"This call was not run.*\n- \[\w{8}\] .*use `uv add`", output, re.I)
    assert "app.py:1: violation" in output
    assert "You changed total.py. Run `make lint` now" in output and "may finish" in output


def test_the_library_page(repo):
    [code] = re.findall(r"```python\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.S)
    assert "Add dependencies with uv" in repo.process(sys.executable, "-c", code).out


def test_the_readme_from_an_installed_wheel_with_no_extras(repo, tmp_path, real_environment):
    outside, venv = Repo(tmp_path), tmp_path / "venv"
    installing = {**real_environment, "PYTHONPATH": ""}
    outside.process(sys.executable, "-m", "build", "--wheel", "-o", tmp_path, ROOT, env=installing)
    outside.process(sys.executable, "-m", "venv", "--without-pip", venv)
    pip = (sys.executable, "-m", "pip", "--python", venv / "bin/python")
    outside.process(*pip, "install", *tmp_path.glob("*.whl"), env=installing)
    env = {"PATH": f"{venv / 'bin'}{os.pathsep}{os.environ['PATH']}", "PYTHONPATH": ""}

    blocks = re.findall(r"```sh\n(gitlearn .*?)```", PAGES[0].read_text(encoding="utf-8"), re.S)
    output = repo.process("sh", "-ec", "".join(blocks), env=env).out
    assert "(enforced) Add dependencies with uv add." in output
    assert re.search(r"gitlearn lint\.+Passed", output)
    assert repo.git("learn", "list", env=env)
    repo.process("gitlearn", "stats", "--html", tmp_path / "stats.html", env=env)
    assert list(venv.glob("lib/*/site-packages/gitlearn/py.typed"))
    for extra, *args in (
        ("mcp", "mcp"),
        ("semantic", "search", "uv", "--semantic"),
        ("llm", "capture", "--comment", "Always use uv.", "--model", "openai/small"),
    ):
        assert f'pip install ".[{extra}]"' in repo.process("gitlearn", *args, env=env, code=1).err
