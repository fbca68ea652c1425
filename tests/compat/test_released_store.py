"""What users stored and installed with a release opens whole, and still works."""

import json
import shlex

import pytest
import scenario
import yaml
from helpers import RULES, Repo, entry, rule_file
from saved_store import RELEASES, differences, payload, read_json, restore, write_transcript

pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
HOOK_FILES = {"claude": ".claude/settings.json", "codex": ".codex/hooks.json"}
CORE_RULE = "Store every timestamp in UTC"


@pytest.fixture
def clone(release, tmp_path):
    return restore(release, tmp_path)


def lost(release, clone):
    sides = read_json(release / "contents.json"), scenario.contents(clone)
    for side in sides:
        # Which hosts there are, and whether their lines are outdated, may change with a release.
        hosts = side["status"].get("hosts", [])
        side["status"]["hosts"] = {row["host"]: row["fired"] for row in hosts}
    return list(differences(*sides))


def pending_text(clone):
    return " ".join(item["learning"]["body"] for item in clone.json("review")).lower()


def run_hook(clone, host, event, session, **fields):
    """Run the installed line as the host does. Returns what the agent is told."""
    [group] = json.loads(clone.read(HOOK_FILES[host]))["hooks"][event]
    [hook] = group["hooks"]
    out = clone.process("sh", "-c", hook["command"], input=payload(clone, event, session, **fields))
    return out.json["hookSpecificOutput"]["additionalContext"] if out.out.strip() else ""


def test_every_rule_proposal_decision_and_count_is_there(release, clone):
    assert lost(release, clone) == []
    assert clone.git("status", "--porcelain") == ""


def test_a_loss_is_noticed(release, clone):
    for path in (clone.path / ".git/gitlearn/spool").iterdir():
        path.unlink()
    old = read_json(release / "contents.json")["show aaaa0001"]
    assert ".usage.cited was 2, and is 1" in differences(old, clone.json("show", "aaaa0001"))


def test_the_config_is_understood(clone):
    assert clone.findings("--select", "config,syntax") == []
    # Both differ from the defaults: a confidence of 0.75 passes, and a run's third rule does not.
    flags = ("--source", "auto", "--confidence", "0.75", "--run", "r-new")
    texts = ("Pin the compiler.", "Gzip backups.", "Label the axes of charts.")
    results = [clone.json("capture", text, *flags) for text in texts]
    assert [len(result["proposed"]) for result in results] == [1, 1, 0]


def test_pending_proposals_can_be_accepted(release, clone):
    pending = [i for i in read_json(release / "contents.json")["review"] if i["state"] == "pending"]
    assert {item["action"] for item in pending} == {"add", "edit", "remove"}
    clone.git("switch", "--create", "work")
    clone.cli("accept", *(item["id"] for item in pending))
    clone.git("push", "origin", "work:main")

    accepted = {row["id"]: row for row in clone.json("list", "--agent", "writer")}
    for item in pending:
        if item["action"] == "remove":
            assert item["id"] not in accepted
        else:
            expected = item["learning"] | {"reviewer": "Ada"}
            assert list(differences(expected, accepted[item["id"]])) == []
    assert "ticket:PAY-7" in clone.read(accepted["aaaa0001"]["file"])


def test_what_was_sent_settles_and_the_spool_reaches_the_team(release, clone, tmp_path):
    recorded = read_json(release / "contents.json")
    [sent] = recorded["status"]["sent"]
    clone.git("push", "origin", f"origin/{sent['branch']}:main")
    assert clone.json("sync")["accepted"] == [sent["id"]]

    clone.git("clone", tmp_path / "remote.git", tmp_path / "colleague")
    colleague = Repo(tmp_path / "colleague")
    colleague.cli("sync")
    assert (
        list(differences(recorded["list --decisions"], colleague.json("list", "--decisions"))) == []
    )
    assert colleague.json("show", "aaaa0001")["usage"]["cited"] == 2


def test_a_rejection_still_stops_an_agent(clone):
    result = clone.json("capture", "Indent with three spaces.", "--source", "auto")
    assert result["proposed"] == []
    assert "We use four" in result["skipped"][0]["message"]


def test_the_installed_hook_lines_give_the_rules_and_capture_corrections(clone, tmp_path):
    task = "Change how invoices round in src/billing.py, and quote the shell variables"
    # A session that was open during the upgrade has its rules still, or gets them again.
    run_hook(clone, "claude", "UserPromptSubmit", "open-session", prompt=task)
    assert CORE_RULE in clone.cli("show", "open-session").out
    [read] = [item for item in clone.json("review") if item["learning"]["run"] == "read-session"]
    clone.cli("reject", read["id"])
    texts = iter(["pin the compiler", "sort csv headers", "gzip backups", "label axes in charts"])
    said = ["never commit generated thumbnails"]  # queued by the release
    for host in HOOK_FILES:
        assert CORE_RULE in run_hook(clone, host, "SessionStart", host, source="startup")
        given = run_hook(clone, host, "UserPromptSubmit", f"{host}-new", prompt=task)
        assert "Quote shell variables" in given
        for event in ("Stop", "SessionEnd"):
            said.append(f"always {next(texts)}")
            transcript = tmp_path / f"transcripts/{host}-{event}.jsonl"
            write_transcript(transcript, f"No, {said[-1]}.")
            run_hook(clone, host, event, transcript.stem, transcript_path=str(transcript))
    # The release has read this one, so what a person rejected from it stays away.
    old = str(tmp_path / "transcripts/read-session.jsonl")
    run_hook(clone, "claude", "Stop", "read-session", transcript_path=old)
    clone.cli("hook", "--drain")
    pending = pending_text(clone)
    assert [text for text in said if text not in pending] == []
    assert read["learning"]["body"].lower() not in pending


def test_every_host_starts_the_mcp_server(clone):
    for path in (".mcp.json", ".cursor/mcp.json", ".gemini/settings.json", ".vscode/mcp.json"):
        settings = json.loads(clone.read(path))
        server = (settings.get("mcpServers") or settings["servers"])["gitlearn"]
        assert [server["command"], *server["args"]] == ["gitlearn", "mcp"]
    assert 'command = "gitlearn"\nargs = ["mcp"]' in clone.read(".codex/config.toml")


def test_what_was_installed_can_be_removed(clone):
    clone.cli("install", "--remove", *scenario.TARGETS)
    assert clone.git("grep", "-l", "gitlearn", "--", ":!.gitlearn", code=None) == ""
    assert list((clone.path / ".git/hooks").iterdir()) == []


def test_the_git_hooks_lint_and_add_trailers(clone):
    clone.commit(rule_file("cccc0001", "Prefer small modules."))
    assert "Learning-Id: cccc0001" in clone.git("log", "-1")
    clone.write(rule_file("cccc0002", "Quote shell variables."))
    clone.git("add", "--all")
    refused = clone.process("git", "commit", "-m", "Repeat a rule", code=1)
    assert "duplicate" in refused.out + refused.err


def test_the_pre_commit_entries_find_their_faults(clone):
    files = rule_file("cccc0001", "Quote shell variables.", confidence=0.1)
    for number in (1, 2, 8):
        files |= rule_file(f"dddd000{number}", RULES[number], src="auto", sess="r-busy")
    clone.write(files | {".git/COMMIT_EDITMSG": "Add rules\n"})
    clone.git("add", "--all")
    [local] = yaml.safe_load(clone.read(".pre-commit-config.yaml"))["repos"]
    entries = {hook["id"]: shlex.split(hook["entry"])[1:] for hook in local["hooks"]}
    faults = {
        "gitlearn-lint": "duplicate",
        "gitlearn-duplicates": "duplicate",
        "gitlearn-confidence": "low-confidence",
        "gitlearn-run-cap": "run-cap",
    }
    for id, fault in faults.items():
        assert fault in clone.cli(*entries[id], *files, code=1).out
    clone.cli(*entries["gitlearn-trailers"], ".git/COMMIT_EDITMSG")
    assert "Learning-Id: cccc0001" in clone.read(".git/COMMIT_EDITMSG")


def test_the_merge_driver_joins_two_additions(clone):
    path = "writer.learnings.md"
    base = clone.read(path)
    clone.git("config", "core.hooksPath", "no-hooks")
    clone.git("switch", "--create", "side")
    clone.commit({path: base + entry("cccc0001", RULES[1])})
    clone.git("switch", "main")
    clone.commit({path: base + entry("cccc0002", RULES[2])})
    clone.git("merge", "--no-edit", "side")
    assert RULES[1] in clone.read(path) and RULES[2] in clone.read(path)
