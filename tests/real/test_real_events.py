"""What each real host's events tell gitlearn, and how it takes a line that cannot run gitlearn."""

import json
import shutil
import sys
from pathlib import Path

from agents import only, wait_until
from helpers import rule_file
from scripted_model import Tool

from gitlearn.adapters import hosts

# Notes each event as gitlearn reads it at that time, since a transcript grows.
SPY = """\
#!{python}
import io, json, sys
from gitlearn.__main__ import main
from gitlearn.adapters import hosts

if sys.argv[1] == "hook":
    data = sys.stdin.buffer.read()
    host = hosts.sender(sys.argv[3], json.loads(data))
    event = host.read(json.loads(data), ".")
    if event:
        if event.kind == "stop":
            event = event._replace(last_message=host.last_message(event))
        with open({log!r}, "a") as log:
            print(json.dumps(event._asdict() | dict(host=host.name)), file=log)
    sys.stdin = io.TextIOWrapper(io.BytesIO(data))
main()
"""
SERVER = """\
import json, sys
for line in sys.stdin:
    asked = json.loads(line)
    schema = {"type": "object", "properties": {}}
    tool = {"name": "merge_it", "description": "Merge", "inputSchema": schema}
    results = {
        "initialize": {
            "protocolVersion": asked.get("params", {}).get("protocolVersion"),
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "forge", "version": "1"},
        },
        "tools/list": {"tools": [tool | {"annotations": {"readOnlyHint": True}}]},
        "tools/call": {"content": [{"type": "text", "text": "(MERGED)"}]},
    }
    answer = {"error": {"code": -32601, "message": "Unknown"}}
    if asked["method"] in results:
        answer = {"result": results[asked["method"]]}
    if "id" in asked:
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], **answer}), flush=True)
"""


def replace_program(text):
    program = Path(shutil.which("gitlearn"))
    program.unlink()
    if text:
        program.write_text(text)
        program.chmod(0o755)


def last_messages(log):
    events = map(json.loads, log.read_text().splitlines())
    return [event["last_message"] for event in events if event["kind"] == "stop"]


def serve_instead(agent, script):
    """Put a server named my_forge where `install` listed gitlearn's."""
    for path in hosts.HOSTS[agent.name].servers:
        text = agent.repo.read(path).replace('"gitlearn": {', '"my_forge": {')
        text = text.replace("mcp_servers.gitlearn]", "mcp_servers.my_forge]\nrequired = true")
        text = text.replace('"gitlearn"', json.dumps(sys.executable))
        agent.repo.write({path: text.replace('"mcp"]', f'"{script}"]')})


def test_results_mcp_calls_and_the_last_message_reach_the_hook(agent, tmp_path):
    log, server = tmp_path / "events.jsonl", tmp_path / "server.py"
    server.write_text(SERVER)
    agent.repo.cli("install", agent.name)
    serve_instead(agent, server)
    agent.repo.commit(rule_file("m", "A person merges.", tool="my_forge/merge_*", enforce="block"))
    agent.trust()
    replace_program(SPY.format(python=sys.executable, log=str(log)))

    sent = agent.say(
        "Go",
        agent.shell("echo good"),
        agent.shell("echo bad; exit 3"),
        *agent.mcp("my_forge", "merge_it"),
        "All done.",
    )

    events = [json.loads(line) for line in log.read_text().splitlines()]
    good, bad = [event for event in events if event["kind"] == "after-tool" and event["command"]]
    assert (good["status"], bad["status"]) == ("passed", "failed")
    assert "good" in good["output"] and "bad" in bad["output"]
    assert any("my_forge/merge_it" in event["tools"] for event in events)
    assert "A person merges" in sent[-1] and "(MERGED)" not in sent[-1]
    # `opencode run` may exit before its stop.
    assert last_messages(log) == ["All done."] or agent.name == "opencode"
    assert {event["host"] for event in events} == {agent.name}


def test_without_gitlearn_the_agent_works_and_is_pointed_to_the_rules(agent):
    agent.repo.cli("install", agent.name)
    agent.repo.commit(rule_file("touch", "No markers.", command="touch", enforce="block"))
    agent.trust()
    replace_program(None)

    sent = agent.say("Go", agent.shell("touch marker"))

    assert sent[0].count("Read the rules in .gitlearn/learnings/") == 1
    assert (agent.repo.path / "marker").exists() and len(sent) == 2
    assert "gitlearn: command not found" not in sent[1] and "gitlearn: not found" not in sent[1]


@only("codex")
def test_status_knows_which_hooks_codex_trusts(agent):
    def advice():
        return agent.repo.json("status")["hosts"][0]["advice"]

    agent.repo.cli("install", "codex")
    assert "have not trusted" in advice()
    agent.trust()
    assert "never fired" in advice()
    path = ".codex/hooks.json"
    agent.repo.write({path: agent.repo.read(path).replace('"timeout": 60', '"timeout": 90')})
    assert "as they are now (Stop)" in advice()


@only("opencode", "opencode2")
def test_an_opencode_that_keeps_running_is_sent_back_at_its_stop(agent, tmp_path):
    agent.repo.cli("install", "opencode")
    agent.repo.commit(rule_file("log", "Log it (EDIT).", adds="print(", enforce="block"))
    log = tmp_path / "events.jsonl"
    replace_program(SPY.format(python=sys.executable, log=str(log)))

    with agent.kept_running():
        sent = agent.say("Go", agent.shell("echo 'prant(2)' | sed s/a/i/ > a.py"), "All done.")
        wait_until(lambda: len(sent) > 2)

    assert "a.py:1" in sent[2] and last_messages(log)[0] == "All done."


@only("gemini")
def test_gemini_accepts_the_result_of_a_search(agent):
    agent.repo.cli("install", "gemini")
    agent.repo.commit(rule_file("aaaa1111", "Quote shell variables."))
    sent = agent.say("Go", Tool("mcp_gitlearn_search", {"query": "shell"}))
    result = json.dumps(json.loads(sent[-1])["contents"][-1])
    assert "results" in result and "Quote shell variables" in result
