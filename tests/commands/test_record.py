"""An agent answers for its own changes, and for nobody else's."""

import random
import re

import pytest
from helpers import Repo, rule_file
from sessions import Agent, let_clock_tick

from gitlearn.workflows.agent import attribution

PRINT = rule_file("print", "Log, do not print.", adds="print(", enforce="block")
LOCKED = rule_file("locked", "Only people change it.", paths="infra/,.env", enforce="block")
STEP = rule_file("step", "Test API changes.", paths="api/", needs="make test", enforce="once")
FILES = {"a.py": "x = 1\n", "api/a.py": "x = 1\n", "infra/main.tf": "size = 1\n"}


def prompted(repo, id="s1"):
    let_clock_tick()
    agent = Agent(repo, id=id)
    agent.prompt("Do the work")
    return agent


@pytest.fixture
def agent(repo):
    repo.commit(PRINT | LOCKED | STEP | FILES | {".gitignore": ".env\nbuild/\n.worktrees/\n"})
    return prompted(repo)


def person_writes(repo, files):
    let_clock_tick()
    repo.write(files)
    let_clock_tick()


def script_writes(agent, files):
    with agent.running("./script.sh"):
        agent.repo.write(files)


def blamed(agent):
    added = re.search(r"Added at (.*)\.\)", agent.stop().refusal)
    return added[1].split(", ") if added else []


def test_a_persons_edit_between_calls_is_theirs_even_in_the_same_file(agent):
    with agent.running("./edit.sh a.py"):
        agent.repo.write({"a.py": "x = 1\nprint('agent')\n"})
    person_writes(agent.repo, {"a.py": "print('mine')\nx = 1\nprint('agent')\n", "api/b.py": ""})
    agent.did("make --version || true")
    refusal = agent.stop().refusal
    assert "Added at a.py:3." in refusal and "[step]" not in refusal


def test_what_changes_during_a_long_command_is_not_called_the_agents(agent, monkeypatch):
    monkeypatch.setattr(attribution, "_LONG_SECONDS", 0)
    script_writes(agent, {"infra/main.tf": "size = 2\n"})
    refusal = agent.stop().refusal
    assert "infra/main.tf changed while a command ran" in refusal and "You changed" not in refusal
    assert agent.stop(again=True).json == {}


def test_another_sessions_edit_during_a_command_is_that_sessions(agent):
    other = prompted(agent.repo, "s2")
    with agent.running("./slow.sh"):
        other.wrote("api/b.py", "y = 1\n")
    assert agent.stop().json == {} and "You changed api/b.py" in other.stop().refusal


@pytest.mark.parametrize(
    "command",
    [
        "git merge theirs",
        "git merge --squash theirs",
        "git cherry-pick --no-commit theirs",
        "git rebase theirs",
        "git switch theirs && sh -c : infra/main.tf",
        "sh -c 'git merge theirs' && cat a.py",
    ],
)
def test_what_git_brings_is_not_the_agents(repo, command):
    repo.commit(PRINT | LOCKED | FILES)
    repo.git("switch", "--quiet", "-c", "theirs")
    repo.commit({"a.py": "print(1)\n", "infra/main.tf": "size = 2\n"})
    repo.git("switch", "--quiet", "main")
    agent = prompted(repo)
    agent.did(command)
    assert repo.read("a.py") == "print(1)\n" and agent.stop().json == {}


def test_only_the_agents_part_of_a_resolved_conflict_is_its_own(repo):
    repo.commit(PRINT | FILES)
    repo.git("switch", "--quiet", "-c", "theirs")
    repo.commit({"a.py": "print('theirs')\n", "b.py": "print('theirs')\n"})
    repo.git("switch", "--quiet", "main")
    repo.commit({"a.py": "x = 2\n"})
    agent = prompted(repo)
    agent.did("git merge theirs", code=1)
    script_writes(agent, {"a.py": "print('theirs')\nprint('agent')\n"})
    agent.did("git commit -qam Merge")
    assert blamed(agent) == ["a.py:2"]


def test_the_persons_stash_stays_theirs(agent):
    person_writes(agent.repo, {"a.py": "print('mine')\n"})
    agent.repo.git("stash")
    agent.did("git stash pop")
    assert agent.stop().json == {}


def test_work_stays_the_agents_through_a_commit_a_rebase_and_a_switch(agent):
    agent.repo.git("branch", "old")
    agent.repo.commit({"b.py": "print('theirs')\n"})
    agent.did("git switch -c fix old")
    script_writes(agent, {"a.py": "print(1)\n"})
    for command in ("git commit -am Fix", "git rebase main", "git switch main"):
        agent.did(command)
    assert blamed(agent) == ["a.py:1 on the branch fix"]


@pytest.mark.parametrize(
    "undoing", ["git checkout -- .", "git stash", "git commit -qam x && git reset --hard HEAD~1"]
)
def test_work_that_is_taken_back_is_not_asked_about(agent, undoing):
    script_writes(agent, {"api/a.py": "print(1)\n"})
    agent.did(undoing)
    assert agent.stop().json == {}


def test_moving_or_deleting_files_adds_no_line_but_is_a_change(repo):
    repo.commit(PRINT | STEP | {"api/old/a.py": "x = 1\nprint('old')\n", "api/b.py": ""})
    agent = prompted(repo)
    person_writes(repo, {"api/b.py": None})
    agent.did("mv api/old api/new")
    refusal = agent.stop().refusal
    assert "You changed api/old/a.py, api/new/a.py." in refusal and "[print]" not in refusal


def test_discarding_a_persons_work_changes_a_protected_file(agent):
    person_writes(agent.repo, {"infra/main.tf": "size = 2\n"})
    agent.did("git reset --hard")
    assert "You changed infra/main.tf" in agent.stop().refusal


def test_an_ignored_file_is_protected_but_calls_for_no_step(agent):
    person_writes(agent.repo, {".env": "A=1\n"})
    agent.wrote("api/build/out.py", "x = 1\n")
    with agent.running("./set.sh .env"):
        agent.repo.write({".env": "A=2\n"})
    refusal = agent.stop().refusal
    assert "You changed .env" in refusal and "[step]" not in refusal


def test_work_is_answered_for_after_an_interruption_and_for_a_background_subagent(agent):
    agent.wrote("api/b.py", "")
    agent.prompt("Go on")
    assert "api/b.py" in agent.stop().refusal and agent.stop(again=True).json == {}
    Agent(agent.repo, agent_id="helper").wrote("api/c.py", "")
    assert "You changed api/c.py." in agent.stop(again=True).refusal
    assert agent.stop(again=True).json == {}
    agent.prompt("What did you do?")
    assert agent.stop().json == {}


def test_a_line_that_a_once_rule_let_through_on_retry_is_settled(repo):
    repo.commit(rule_file("print", "Log.", adds="print(", enforce="once"))
    agent = prompted(repo)
    assert agent.write("a.py", "print(1)\n").refusal
    agent.wrote("a.py", "print(1)\n")
    script_writes(agent, {"b.py": "print(2)\n"})
    assert blamed(agent) == ["b.py:1"]


def test_each_worktree_has_its_own_work_and_its_own_runs(agent):
    agent.repo.git("worktree", "add", "--quiet", ".worktrees/w")
    person_writes(agent.repo, {".worktrees/w/mine.py": "print(1)\n"})
    agent.did("cd .worktrees/w && sed -i.bak s/1/2/ api/a.py && rm api/*.bak")
    agent.ran("make test")
    refusal = agent.stop().refusal
    assert re.search(r"You changed api/a.py in \S+w\.", refusal) and "[print]" not in refusal
    agent.ran("make -C .worktrees/w test")
    agent.stop(again=True)
    assert agent.repo.json("show", "step")["usage"]["overridden"] == 0


def test_a_submodule_without_rules_is_under_those_around_it(repo, tmp_path):
    Repo.create(tmp_path / "api").commit({"m.py": "x = 1\n"})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", tmp_path / "api", "api")
    repo.commit(STEP)
    agent = prompted(repo)
    script_writes(agent, {"api/m.py": "x = 2\n"})
    assert "You changed api/m.py" in agent.stop().refusal


def test_a_file_is_judged_by_the_repository_that_holds_it(agent, tmp_path):
    other = Repo.create(tmp_path / "other")
    other.commit(rule_file("theirs", "Build it.", needs="make", enforce="once"))
    agent.wrote(str(other.path / "a.py"), "print(1)\n")
    refusal = agent.stop().refusal
    assert "[theirs]" in refusal and "[print]" not in refusal


def test_rules_hold_from_a_folder_above_the_repository(agent):
    above, name = Agent(Repo(agent.repo.path.parent), id="s2"), agent.repo.path.name
    assert "[locked]" in above.write(f"{name}/infra/main.tf", "").refusal
    assert "[locked]" in above.run(f"cd {name} && rm infra/main.tf").refusal
    above.wrote(f"{name}/api/b.py", "")
    assert "[step]" in above.stop().refusal


def test_a_command_in_another_repository_is_refused_only_once(repo, tmp_path):
    repo.commit(rule_file("npm", "Use pnpm.", command="npm install", enforce="block"))
    Repo.create(tmp_path / "other")
    agent = prompted(repo)
    refused = [bool(agent.run(f"cd {tmp_path}/other && npm install").refusal) for _ in range(2)]
    assert refused == [True, False]
    assert all(agent.run(f"cd {tmp_path} && npm install").refusal for _ in range(2))


def test_a_protected_link_is_not_written_through(agent, tmp_path):
    (agent.repo.path / ".env").symlink_to(tmp_path / "shared.env")
    (agent.repo.path / "settings").symlink_to("infra")
    assert agent.write(".env", "").refusal and agent.write("settings/main.tf", "").refusal


def test_text_that_a_command_shows_is_refused_before_it_is_written(agent):
    assert "This adds to api/b.py" in agent.run("cd api; cat >b.py <<E\nprint(1)\nE").refusal
    assert not agent.run("cat >/tmp/b.py <<E\nprint(1)\nE").refusal


def test_an_edit_that_holds_the_word_tee_is_not_read_as_a_command(agent):
    refusal = agent.write("b.py", "from itertools import tee\nprint(1)\n").refusal
    assert refusal and "This adds to b.py" in refusal
    assert "This adds to b.py" in agent.run("echo 'print(1)' | tee b.py").refusal


def test_the_person_is_told_once_when_an_agent_exempts_itself(agent):
    line = "print(1)  # gitlearn:allow print\n"
    assert "`gitlearn:allow` at a.py:1" in agent.write("a.py", line).json["systemMessage"]
    agent.wrote("a.py", line)
    script_writes(agent, {"b.py": line})
    told = agent.stop().json
    assert list(told) == ["systemMessage"] and re.findall(r"\w\.py", str(told)) == ["b.py"]
    assert agent.repo.json("show", "print")["usage"]["overridden"] == 1


def test_the_stop_does_not_call_a_personal_rule_the_teams(repo):
    repo.commit(FILES)
    repo.cli("capture", "Log it.", "--adds", "print(", "--enforce", "once", "--personal")
    agent = prompted(repo)
    script_writes(agent, {"a.py": "print(1)\n"})
    assert "a rule that the user set" in agent.stop().refusal


def test_show_lists_what_the_agent_changed_and_ran(agent):
    agent.wrote("api/b.py", "")
    agent.ran("make test", failed=True)
    agent.stop()
    shown = agent.repo.json("show", "s1")
    assert shown["changed"] == ["api/b.py"]
    assert shown["commands"] == [{"command": "make test", "status": "failed"}]
    assert re.search(r"failed +make test", agent.repo.cli("show", "s1").out)


def test_the_record_starts_again_when_its_log_has_been_removed(agent):
    agent.wrote("a.py", "x = 2\n")
    agent.stop()
    (agent.repo.path / ".git/gitlearn/sessions/s1.jsonl").unlink()
    agent.prompt("Go on")
    agent.wrote("api/b.py", "")
    assert "You changed api/b.py" in agent.stop().refusal


def test_work_in_a_worktree_that_has_been_removed_is_not_asked_about(agent):
    agent.did("git worktree add --quiet .worktrees/w")
    agent.wrote(".worktrees/w/api/b.py", "")
    agent.did("git -C .worktrees/w stash list")
    agent.wrote(".worktrees/w/api/c.py", "")
    agent.did("git worktree remove --force .worktrees/w")
    assert agent.stop().json == {}


def test_no_record_is_kept_when_nothing_reads_it(repo):
    repo.commit(rule_file("pip", "Use uv.", command="pip install", enforce="block"))
    agent = prompted(repo)
    agent.wrote("a.py", "x = 1\n")
    agent.stop()
    kept = {path.name for path in (repo.path / ".git/gitlearn").rglob("*")}
    assert kept.isdisjoint({"texts", "s1.jsonl.record"})
    assert "Do the work" not in repo.read(".git/gitlearn/sessions/s1.jsonl")


@pytest.mark.parametrize("seed", range(4))
def test_exactly_the_agents_lines_are_blamed_in_any_order_of_work(repo, seed):
    rng = random.Random(seed)
    names = ["a.py", "b c.py", "src/é.py"]
    repo.commit(PRINT | dict.fromkeys(names, "print('old')\n"))
    repo.write({"a.py": "print('old')\nprint('uncommitted')\n"})
    agent = prompted(repo)
    moves = ["git commit -qam Work --allow-empty", "git stash && git stash pop || true"]
    for number in range(10):
        name, who = rng.choice(names), rng.choice(["person", "agent", "agent", "git"])
        text = repo.read(name) + f"print('{who} {number}')\n"
        if who == "git":
            agent.did(rng.choice([*moves, f"git switch -qc branch{number}"]))
        elif who == "person":
            person_writes(repo, {name: text})
        else:
            with agent.running(f"./append.sh '{name}'"):
                repo.write({name: text})
    lines = [(name, *row) for name in names for row in enumerate(repo.read(name).split("\n"), 1)]
    assert set(blamed(agent)) == {f"{name}:{n}" for name, n, line in lines if "agent" in line}


def test_a_command_that_removes_one_thing_is_not_blamed_for_all_that_its_line_names(agent):
    agent.did("rm -f run.log && ls infra")
    (agent.repo.path / "infra/main.tf").unlink()
    assert not agent.stop().refusal


def test_each_rule_that_is_asked_about_is_named(repo):
    for number in range(8):
        repo.write(rule_file(f"step{number}", "Check.", needs=f"make t{number}", enforce="once"))
    repo.commit()
    agent = prompted(repo)
    agent.wrote("a.py", "x = 2\n")
    assert agent.stop().refusal.count("Run `make t") == 8
