"""What `status` says of each host, the recorded source, and the set-up for cloud agents."""

import json
import os
import shutil
from importlib import metadata
from types import SimpleNamespace

import pytest
import yaml
from helpers import Repo, fake_token, rule_file
from sessions import Agent

from gitlearn.adapters.hosts.settings import SOURCE_FILE

SOURCE = "git+https://example.com/tools/gitlearn.git"
SET_UP = "sh .gitlearn/cloud-setup.sh"
COPILOT_STEPS = ".github/workflows/copilot-setup-steps.yml"


def host_status(repo):
    return repo.json("status")["hosts"][0]


def test_status_says_what_works_once_a_hook_has_run(repo):
    repo.cli("install", "cursor")
    assert set(host_status(repo)["works"].values()) == {"untried"}

    Agent(repo, "cursor").send("sessionStart")
    repo.git("config", "gitlearn.model", "host")

    found = host_status(repo)
    assert found["works"]["blocks"] == "yes" and found["works"]["corrections"] == "partly"
    assert "cannot ask the model of Cursor" in found["limits"]["corrections"]
    assert "rules: partly; blocks: yes" in repo.cli("status").out


@pytest.mark.parametrize(
    ("host", "path", "text", "cause"),
    [
        ("claude", "~/.claude/settings.json", '{"disableAllHooks": true}', "disableAllHooks"),
        ("copilot", ".github/copilot/settings.json", '{"disableAllHooks": true}', "disableAll"),
        ("gemini", "~/.gemini/settings.json", '{"hooksConfig": {"enabled": false}}', "hooksConfig"),
        ("gemini", "~/.gemini/trustedFolders.json", '{"REPO": "DO_NOT_TRUST"}', "not trusted"),
        ("vscode", ".vscode/settings.json", '// Ours\n{"chat.useHooks": false,}', "chat.useHooks"),
        ("claude", ".claude/settings.json", '{"gitlearn hook": ', "line 1 is not valid JSON"),
        ("codex", "~/.codex/config.toml", "[features]\nhooks = false\n", "`features`"),
        ("codex", "~/.codex/config.toml", 'model = "m"\n', "have not trusted"),
    ],
)
def test_status_names_what_keeps_hooks_from_running(repo, host, path, text, cause):
    repo.cli("install", host)
    repo.write({os.path.expanduser(path): text.replace("REPO", str(repo.path))})
    [found] = [each for each in repo.json("status")["hosts"] if each["host"] == host]
    assert cause in found["advice"] and set(found["works"].values()) == {"no"}


def test_install_says_that_hooks_are_disabled(repo):
    repo.write({".claude/settings.json": '{"disableAllHooks": true}'})
    assert "remove `disableAllHooks`" in repo.cli("install", "claude").err


def test_a_setting_that_is_overridden_disables_nothing(repo):
    repo.write({".claude/settings.local.json": '{"disableAllHooks": false}'})
    repo.write({".claude/settings.json": '{"disableAllHooks": true}'})
    repo.cli("install", "claude")
    assert "never fired" in host_status(repo)["advice"]


def test_status_lists_a_host_that_is_used_and_not_connected(repo):
    repo.write({".cursor/rules/a.mdc": ""})
    assert "cursor. It is not connected: run `gitlearn install cursor`" in repo.cli("status").out


def installed_from(monkeypatch, noted):
    package = SimpleNamespace(read_text=lambda name: json.dumps(noted))
    monkeypatch.setattr(metadata, "distribution", lambda name: package)


@pytest.mark.parametrize(
    ("noted", "source"),
    [
        (
            {"url": f"https://ada:{fake_token()}@h.io/g.git", "vcs_info": {}},
            "git+https://h.io/g.git",
        ),
        (
            {"url": "ssh://git@h.io/g.git", "vcs_info": {"requested_revision": "v1"}},
            "git+ssh://git@h.io/g.git@v1",
        ),
        ({"url": "https://h.io/g.whl"}, "https://h.io/g.whl"),
        ({"url": "https://h.io/g.whl?signature=1"}, None),
        ({"url": "file:///home/ada/gitlearn"}, None),
        ({}, None),
    ],
)
def test_init_records_a_source_that_others_can_use(repo, monkeypatch, noted, source):
    installed_from(monkeypatch, noted)
    repo.cli("init", "--yes")
    recorded = (repo.path / SOURCE_FILE).exists() and repo.read(SOURCE_FILE).splitlines()[-1]
    assert (recorded or None) == source


def test_an_install_from_a_checkout_records_its_origin_for_hooks_and_ci(
    repo, tmp_path, monkeypatch
):
    checkout = Repo.create(tmp_path / "checkout")
    checkout.git("remote", "add", "origin", "git@h.io:tools/gitlearn.git")
    installed_from(monkeypatch, {"url": checkout.path.as_uri(), "dir_info": {}})
    repo.write({"CLAUDE.md": "Hello\n"})

    repo.cli("init", "--yes")
    repo.cli("install", "github")

    for path in (SOURCE_FILE, ".claude/settings.json", ".github/workflows/gitlearn-lint.yml"):
        assert "git+ssh://git@h.io/tools/gitlearn.git" in repo.read(path)


def test_a_source_is_never_a_login_or_a_command_in_a_hook(repo):
    repo.cli("install", "claude", "--source", "git+https://ada@h.io/g.git", code=2)
    repo.write({SOURCE_FILE: "x';touch${IFS}y;'\n"})
    repo.cli("install", "claude")
    assert "touch" not in repo.read(".claude/settings.json")


def test_cloud_set_up_is_written_where_it_can_be_and_printed_elsewhere(repo):
    repo.commit({".cursor/environment.json": '{\n  "install": "npm ci"\n}\n'})
    before = repo.state()

    said = repo.cli("install", "cloud", "claude", "cursor", "copilot", "--source", SOURCE).err

    assert f"For Claude Code's cloud agent, add `{SET_UP}`" in said
    assert said.count("cloud agent, add") == 1
    assert json.loads(repo.read(".cursor/environment.json")) == {"install": f"{SET_UP}; npm ci"}
    job = yaml.safe_load(repo.read(COPILOT_STEPS))["jobs"]["copilot-setup-steps"]
    assert job["steps"][-1]["run"] == SET_UP
    repo.cli("install", "--remove")
    assert repo.state() == before


def test_a_teams_own_cloud_settings_are_never_replaced(repo):
    repo.commit({COPILOT_STEPS: "name: Ours\n"})
    said = repo.cli("install", "cursor", "copilot", "cloud", "--source", SOURCE).err
    assert said.count("cloud agent, add") == 2 and repo.read(COPILOT_STEPS) == "name: Ours\n"
    assert not (repo.path / ".cursor/environment.json").exists()


def test_after_the_set_up_a_one_branch_clone_has_the_rules_with_no_network(team, tmp_path):
    team.maintainer.cli("install", "claude", "cloud", "--source", SOURCE)
    team.land({})
    team.maintainer.git("push", "--quiet", "origin", "main:task")
    team.land(rule_file("core", "Sign nothing (CORE).", tier="core"))
    box = team.clone("box", "--depth=1", "--single-branch", "--branch=task")
    # Stands in for Python, whose new environment would download gitlearn's dependencies.
    python = f"""#!/bin/sh
        mkdir -p "$3/bin" && ln -s '{shutil.which("gitlearn")}' "$3/bin/"
        printf '#!/bin/sh\\nshift 4; cat "$1" >"$HOME/installed"' >"$3/bin/pip"
        chmod +x "$3/bin/pip"
    """
    box.write({tmp_path / "bin/python3": python})
    os.chmod(tmp_path / "bin/python3", 0o755)

    path = {"PATH": f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}"}
    box.process(*SET_UP.split(), tmp_path / "bin", env=path)
    shutil.rmtree(team.remote.path)

    assert SOURCE in Repo(os.environ["HOME"]).read("installed")
    assert "(CORE)" in Agent(box).prompt("Fix the typo").context
