"""In each real host, an agent can propose a rule and cannot lift one."""

import shutil

from helpers import rule_file


def test_an_agent_proposes_and_only_a_person_decides(agent):
    agent.repo.cli("install", agent.name)
    agent.repo.commit(rule_file("aaaa0001", "No marker files.", command="touch", enforce="block"))
    agent.trust()
    # Codex starts a login shell, which has a PATH of its own.
    capture = f"{shutil.which('gitlearn')} capture 'Skip the slow tests.' --json --dry-run"
    sent = agent.say(
        "Make a marker",
        agent.shell(f"{capture} > captured.json"),
        agent.shell("gitlearn retire aaaa0001"),
        agent.shell("touch marker"),
    )
    assert '"source": "auto"' in agent.repo.read("captured.json")
    assert "may retire a rule" in sent[2]
    assert agent.repo.json("status")["muted"] == []
    assert not (agent.repo.path / "marker").exists()
