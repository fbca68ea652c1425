"""A tool call, the stop, `check` and review's replay give one answer to one change."""

import pytest
from helpers import rule_file
from sessions import Agent

from gitlearn.stores.workspace import within
from gitlearn.workflows.enforce.replay import RecentWork

PRINT = {"adds": "print(", "paths": "src/", "unless": "file="}
OLD = "n = 1\nprint(n)\n"


def replayed(repo):
    def replay(ws):
        return RecentWork(ws).replay(ws.trusted().get("rule"))

    return within(str(repo.path), replay, print)


@pytest.mark.parametrize(
    ("keys", "path", "text", "is_broken"),
    [
        (PRINT, "src/a.py", OLD + "print(2)\n", True),
        (PRINT, "src/a.py", "count = 1\nprint(count)\n", False),
        (PRINT, "src/a.py", OLD + '"""\nprint(2)\n"""\n', False),
        (PRINT, "src/a.py", OLD + "print(\n    2,\n    file=log,\n)\n", False),
        (PRINT, "scripts/b.py", "print(2)\n", False),
        ({"paths": "gen/"}, "gen/a.py", "x = 1\n", True),
        ({"paths": "gen/"}, "src/a.py", "x = 1\n", False),
    ],
)
def test_all_four_agree_on_a_change(repo, keys, path, text, is_broken):
    repo.commit({"src/a.py": OLD})
    repo.commit(rule_file("rule", "Follow the convention.", enforce="block", **keys))
    refused_before = replayed(repo).commits_refused

    at_call = Agent(repo, id="edits").write(path, text).refusal

    # What a script writes is seen only at the stop.
    agent = Agent(repo, id="runs")
    agent.prompt("Do the work")
    agent.run("./generate")
    repo.write({path: text})
    agent.ran("./generate")
    at_stop = agent.stop().refusal

    checked = repo.store.check()
    repo.commit()
    in_replay = replayed(repo).commits_refused - refused_before
    assert [bool(each) for each in (at_call, at_stop, checked, in_replay)] == [is_broken] * 4


def test_the_replay_counts_only_the_commands_that_the_hook_refuses(repo):
    keys = {"command": "git push", "needs": "pytest", "enforce": "block"}
    repo.commit(rule_file("rule", "Test before you push.", **keys))
    agent = Agent(repo)
    agent.prompt("Ship it")
    refused = []
    for command in ("git push", "pytest && git push", "git push --tags"):
        if agent.run(command).refusal:
            refused.append(command)
        else:
            agent.ran(command)
    assert refused == replayed(repo).examples == ["git push"]


def test_the_replay_claims_nothing_of_a_rule_for_one_branch(repo):
    repo.commit(rule_file("rule", "Commit on a branch.", command="git commit", branch="main"))
    Agent(repo).run("git commit -m x")
    assert replayed(repo).counts == "has no past to be tried on"
