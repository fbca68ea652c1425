"""A program written against a release keeps working: what it could use may only grow."""

from pathlib import Path

import pytest
import surface
from saved_store import RELEASES, restore
from surface import broken, promises

import gitlearn
from gitlearn.cli.main import cli

pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)


def lost(release, part, present):
    return broken(promises(release, part), set(present))


def lost_commands(release):
    return lost(release, "commands", surface.commands(promises(release, "commands")))


def test_commands_flags_and_arguments(release):
    assert lost_commands(release) == []


def test_pre_commit_hooks(release):
    assert lost(release, "hooks", surface.hook_ids(Path(__file__).parents[2])) == []


def test_library_signatures(release):
    assert lost(release, "signatures", surface.signatures()) == []


def test_json_keys(release, tmp_path):
    assert lost(release, "json", surface.json_keys(restore(release, tmp_path))) == []


def test_library_keywords_and_results(release, tmp_path):
    assert lost(release, "library", surface.library_calls(restore(release, tmp_path))) == []


def test_mcp_tools(release, tmp_path):
    assert lost(release, "mcp", surface.mcp_tools(restore(release, tmp_path))) == []


def test_every_json_command_is_recorded(release):
    flags = promises(release, "commands")
    commands = {line.split()[0] for line in flags if line.endswith(" --json")}
    assert commands and commands <= promises(release, "json")


def test_a_removed_flag_is_noticed_and_a_hidden_command_is_not(release, monkeypatch):
    reject = cli.get_command(None, "reject")
    monkeypatch.setattr(reject, "params", [p for p in reject.params if "--reason" not in p.opts])
    monkeypatch.setattr(cli, "list_commands", lambda context: ["init"])
    assert lost_commands(release) == ["reject --reason VALUE"]


def test_a_changed_signature_is_noticed(release, monkeypatch):
    monkeypatch.delattr(gitlearn.Learnings, "status")
    monkeypatch.setattr(gitlearn.Learnings, "show", lambda self, id, scope, fresh=True: None)
    assert lost(release, "signatures", surface.signatures()) == [
        "Learnings.show requires scope",
        "Learnings.status",
    ]


def test_a_renamed_nested_key_is_noticed(release):
    present = {
        line.replace("[usage][cited]", "[usage][cites]") for line in promises(release, "json")
    }
    assert "show[usage][cited]" in lost(release, "json", present)
