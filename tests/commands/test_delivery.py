"""Which rule reaches an agent at which step, in a store that is over its budget."""

import json
import sqlite3
import subprocess
import time
from contextlib import closing

import pytest
from helpers import CONFIG, RULES, entry, rule_file
from sessions import Agent, Answer, event

from gitlearn.stores.local.session import SessionState

FILLER = "\n".join(entry(f"fill{n:02}", rule, src="manual") for n, rule in enumerate(RULES))
STORE = {
    CONFIG: "budget: 150\n",
    ".gitlearn/learnings/filler.md": FILLER,
    "db/models.py": "x = 1\n",
    **rule_file("core", "Never force-push.", tier="core"),
    **rule_file("scoped", "Give each table a primary key.", paths="db/"),
    **rule_file(
        "command", "Declare dependencies first.", command="pip install", unless="--dry-run"
    ),
    **rule_file("adds", "Write through the logger.", adds="print(", paths="*.py"),
    **rule_file("implied", "Pass a timeout, and then a retry count too, to every `fetch_rows()`."),
}


@pytest.fixture
def agent(repo):
    repo.commit(STORE)
    agent = Agent(repo)
    agent.opening = agent.start().ids
    return agent


def test_the_start_and_the_first_task_share_one_budget(agent):
    assert agent.opening[0] == "core" and not {"scoped", "command", "adds"} & set(agent.opening)
    assert agent.prompt("ok").ids == []
    first = agent.prompt("Make the Kafka consumers faster").ids
    assert first[0] == "fill13" and len(first) > 1
    assert sum(d["tokens"] for d in agent.repo.json("show", "s1")["deliveries"]) <= 150
    assert agent.prompt("Now draw a logo for us").ids == []
    assert agent.prompt("Add a timeout and a retry count").ids == ["implied"]


def test_each_trigger_gives_its_rule_once(agent):
    assert agent.read("README.md").json == {}
    assert agent.read("db/models.py").ids == ["scoped"]
    assert agent.run("echo pip install; pip install --dry-run x").ids == []
    assert "- [command]" in agent.run("cd x && sudo pip3 install x").refusal
    assert agent.write("a.txt", "print(1)").ids == []
    assert agent.edit("db/models.py", "x = 1", "print(fetch_rows())").ids == ["implied", "adds"]
    assert agent.read("db/models.py").json == agent.run("pip install y").json == {}


def test_a_file_named_in_a_prompt_or_a_command_gives_its_rules(agent):
    agent.repo.write({"notes.txt": "An unrelated change hides nothing."})
    assert agent.prompt("Create db/new.sql.").ids[0] == "scoped"
    assert Agent(agent.repo, "codex", "s2").run("sed -n 1,9p db/models.py").ids == ["scoped"]


def test_a_patch_is_read_file_by_file(agent):
    patch = "*** Begin Patch\n*** Update File: models.py\n@@\n-x = 1\n+print(x)\n*** End Patch\n"
    codex = Agent(agent.repo / "db", "codex", "s2")
    assert sorted(codex.call("apply_patch", command=patch).ids) == ["adds", "scoped"]


def test_a_subagent_is_counted_apart_and_gets_the_work_in_hand(agent):
    agent.read("db/models.py")
    helper = Agent(agent.repo, agent_id="a1")
    assert {"core", "scoped"} <= set(helper.send("SubagentStart").ids)
    for each in (helper, agent):
        assert "- [command]" in each.run("pip install x").refusal


@pytest.mark.parametrize("next_event", ["start", "tool", "prompt"])
def test_rules_come_back_after_compaction_whichever_event_is_next(agent, next_event):
    agent.read("db/models.py")
    agent.send("PreCompact")
    events = {
        "start": (agent.start, "compact"),
        "tool": (agent.run, "ls"),
        "prompt": (agent.prompt, "ok"),
    }
    send, argument = events[next_event]
    assert {"core", "scoped"} <= set(send(argument).ids)
    assert agent.run("ls").json == {}


def test_parallel_calls_give_a_rule_once(agent):
    repo = agent.repo
    call = event(repo, "PreToolUse", tool_name="Read", tool_input={"file_path": "db/models.py"})
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": repo.path}
    hooks = [subprocess.Popen(["gitlearn", "hook"], **pipes) for _ in range(6)]
    for hook in hooks:
        hook.stdin.write(call)
        hook.stdin.close()
    assert [id for hook in hooks for id in Answer(hook.stdout.read()).ids] == ["scoped"]


def test_a_locked_index_does_not_hold_up_the_hook(agent):
    [index] = (agent.repo.path / ".git/gitlearn").glob("index-*.sqlite")
    agent.repo.commit(rule_file("new", "Sort the imports.", paths="lib/"))
    with closing(sqlite3.connect(index, isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert agent.read("lib/a.py").ids == ["new"]
    assert index.exists()


def test_a_host_that_ignores_context_before_a_tool_gets_it_after(agent):
    gemini = Agent(agent.repo, "gemini", "g1")
    assert gemini.call("read_file", "BeforeTool", file_path="db/models.py").json == {}
    assert gemini.call("read_file", "AfterTool", file_path="db/models.py").ids == ["scoped"]


def test_copilot_running_claudes_hooks_too_gets_each_rule_once_in_its_own_dialect(agent):
    lines = [Agent(agent.repo, host, "c1", timestamp="now") for host in ("claude", "copilot")]
    first, second = (line.start("new") for line in lines)
    assert "Never force-push" in first.json["additionalContext"] and second.json == {}


@pytest.mark.parametrize("opening", ["start prompt", "prompt start"])
@pytest.mark.parametrize("resuming", ["start prompt", "prompt start"])
def test_a_resumed_copilot_holds_each_rule_once_whichever_hook_ran_first(agent, opening, resuming):
    copilot = Agent(agent.repo, "copilot", "c1")

    def begin(order, source, task):
        hooks = {"start": lambda: copilot.start(source), "prompt": lambda: copilot.prompt(task)}
        return {name: hooks[name]().ids for name in order.split()}

    first = begin(opening, "new", "Make the Kafka consumers faster")
    assert copilot.read("db/models.py").ids == ["scoped"]
    copilot.send("SessionEnd")
    second = begin(resuming, "resume", "Add a timeout and a retry count")
    held = first["prompt"] + second["start"] + second["prompt"]
    assert {"core", "scoped", "fill13", "implied"} <= set(held) and len(held) == len(set(held))


def test_a_resumed_copilot_gets_back_what_its_start_won_from_its_prompt(agent):
    log = SessionState(str(agent.repo.path / ".git/gitlearn"), "c1")
    entry = {"account": "opening", "task": False, "tokens": 150}
    assert log.give(["core"], at="resume", **entry) == ["core"]
    assert log.give(["core", "fill13"], at="prompt", **entry) == ["fill13"]
    again = Agent(agent.repo, "copilot", "c1").start("resume").ids
    assert "core" in again and "fill13" not in again


@pytest.mark.parametrize(("source", "times"), [("resume", 0), ("clear", 1)])
def test_gemini_keeps_what_came_with_a_tool_through_a_resume_only(agent, source, times):
    gemini = Agent(agent.repo, "gemini", "g1")
    gemini.start()
    assert gemini.call("read_file", "AfterTool", file_path="db/models.py").ids == ["scoped"]
    gemini.send("SessionEnd")
    again = gemini.start(source).ids
    assert (again.count("core"), again.count("scoped")) == (1, times)


def test_a_user_hook_does_nothing_in_a_repository_without_gitlearn(repo):
    agent = Agent(repo, flags=["--user"])
    assert agent.start().json == agent.send("Stop", transcript_path="x").json == {}
    assert not (repo.path / ".git/gitlearn").exists()
    repo.commit(STORE)
    assert "core" in agent.start().ids


def test_show_says_what_a_session_got_and_when_a_rule_comes(agent):
    agent.run("pip install x")
    shown = agent.repo.cli("show", "last").out
    assert "start: " in shown and "kept for a prompt or a trigger" in shown
    assert "command  Declare dependencies first  (the command pip install)" in shown
    assert "when the agent adds print( to *.py" in agent.repo.cli("show", "adds").out


def test_show_last_before_any_session_says_that_no_hook_has_run(repo):
    repo.commit(STORE)
    assert "No agent's hook has run" in repo.cli("show", "last", code=1).err


def test_my_own_rule_is_given_once_it_is_sent_but_not_enforced_or_listed(team):
    ada = team.clone("ada")
    mine = ada.propose(RULES[0], "--command", "date", "--enforce", "block")
    ada.propose(RULES[1], "--source", "auto")
    assert Agent(ada, id="before").start().ids == []
    branch = ada.json("pr")["branch"]
    agent = Agent(ada)
    start = agent.start()
    assert start.ids == [mine] and "not yet merged" in start.context
    assert (agent.run("date").refusal, ada.ids()) == ("", [])
    assert Agent(team.clone("bob")).start().ids == []
    team.squash(branch)
    ada.git("fetch", "--quiet")
    assert mine in agent.run("date").refusal


def test_a_start_fetches_the_rules_in_the_background_only_if_configured(team):
    ada = team.clone("ada")
    team.land({CONFIG: "workflow: pull-request\nrefresh_minutes: 30\n"})
    bob = team.clone("bob")
    team.land(rule_file("fresh", RULES[0]))
    for clone in (ada, bob):
        Agent(clone).start()
    for _ in range(300):
        if bob.ids():
            break
        time.sleep(0.1)
    assert (ada.ids(), bob.ids()) == ([], ["fresh"])
    assert team.remote.git("branch", "--format=%(refname:short)") == "main"


def test_triggers_are_set_and_cleared_by_flags_and_by_the_library(repo):
    id = repo.learn("Use `uv run pytest`, not `pytest`.", "--command", "pytest", "--path", "a/,b/")
    assert (repo.store.show(id).unless, repo.store.show(id).paths) == (["uv run"], ["a/", "b/"])
    repo.store.edit(id, adds="import unittest", enforce="once", accept=True)
    assert repo.store.show(id).adds == ["import unittest"]
    repo.cli("edit", id, "--adds", "", "--enforce", "none", "--accept")
    shown = repo.json("show", id)
    assert (
        json.dumps([shown[key] for key in ("commands", "adds", "enforce")])
        == '[["pytest"], [], null]'
    )


def test_show_names_a_triggered_rule_that_had_no_room(repo):
    rule = rule_file("big", "Pin the base image. " * 30, command="docker build")
    repo.commit(rule | {CONFIG: "budget: 100\n"})
    session = Agent(repo)
    session.start()
    assert [session.run("docker build .").ids for _ in range(2)] == [[], []]
    assert repo.cli("show", "last").out.count("Left out 1 over the token budget: big") == 1


@pytest.mark.parametrize(
    "task", ["fix db/models.py", "Make the Kafka consumers faster", "Add a timeout and a retry"]
)
@pytest.mark.parametrize("budget", [100, 150, 250, 3000])
def test_context_gives_what_the_hook_gives_and_then_rules_that_await_a_trigger(repo, task, budget):
    repo.commit(STORE | {CONFIG: f"budget: {budget}\n"})
    agent = Agent(repo)
    hooked = {*agent.start().ids, *agent.prompt(task).ids}
    context = repo.json("context", task)
    given = {rule["id"] for rule in context["core"] + context["patterns"]}

    assert hooked <= given and given - hooked <= {"scoped", "command", "adds"}
    assert context["tokens"] <= budget
    assert "scoped" in given or "db/" not in task


@pytest.mark.parametrize(
    "words", ["ok, continue", "Yes, go ahead!", "sounds good, keep going", "d'accord", "1"]
)
def test_assent_is_no_task_and_leaves_the_room_to_the_first_one(agent, words):
    assert agent.prompt(words).ids == []
    assert len(agent.prompt("Kafka").ids) > 1


def test_a_rule_about_a_command_holds_the_call_once_unless_the_agent_has_it(agent):
    held = agent.run("pip install x").refusal
    assert "has not run" in held and "Declare dependencies first." in held
    assert agent.run("pip install x").json == {}
    assert agent.repo.json("show", "s1")["stopped"] == []

    gemini = Agent(agent.repo, "gemini", "g1")
    assert gemini.call("run_shell_command", "BeforeTool", command="pip install x").refusal

    agent.repo.commit({CONFIG: None})
    with_room = Agent(agent.repo, id="s2")
    assert "command" in with_room.start().ids and with_room.run("pip install x").json == {}


def test_a_rule_for_one_branch_is_given_only_there(repo):
    repo.commit(rule_file("release", RULES[0], branch="release/*") | rule_file("all", RULES[1]))
    assert Agent(repo).start().ids == ["all"]
    repo.git("switch", "--quiet", "--create", "release/1")
    assert "(on branch release/*)" in Agent(repo, id="s2").start().context


def idle(agent, calls):
    state = SessionState(str(agent.repo.path / ".git/gitlearn"), agent.id)
    for _ in range(calls):
        state.add("call")


def test_a_rule_comes_back_at_its_trigger_after_thirty_calls(agent):
    agent.run("pip install x")
    idle(agent, 27)
    assert agent.run("pip install x").json == {}
    idle(agent, 2)
    assert agent.run("ls").json == {}
    again = agent.run("pip install x")
    assert again.ids == ["command"] and "From earlier" in again.context and not again.refusal
    assert agent.run("pip install x").json == {}


def test_reminders_are_short_and_few_however_many_rules_fire(repo):
    long = "Wrap every query in a transaction. " + "It has bitten us before. " * 40
    for number, rule in enumerate(RULES):
        repo.write(rule_file(f"py{number}", rule, paths="*.py"))
    repo.commit(rule_file("long", long, title="Transactions", command="psql"))
    agent = Agent(repo)
    agent.start()
    idle(agent, 30)
    said = "".join(agent.read("a.py").context for _ in range(12))
    reminder = agent.run("psql").context

    assert 0 < said.count("- [") <= 6
    assert "Wrap every query" in reminder and len(reminder) < 350


@pytest.mark.parametrize("starts", [True, False])
def test_cursor_gets_a_prompts_rules_after_its_next_tool_call(agent, starts):
    cursor = Agent(agent.repo, "cursor", "c1", conversation_id="c1")

    def after_a_call():
        return cursor.call("Shell", "postToolUse", command="ls").json.get("additional_context", "")

    opening = cursor.send("sessionStart").json["additional_context"] if starts else ""
    asked = cursor.send("beforeSubmitPrompt", prompt="Make the Kafka consumers faster")
    later = after_a_call()

    assert "Kafka" not in json.dumps(asked.json) + opening and "Kafka consumers must" in later
    assert (opening + later).count("Never force-push") == 1
    assert after_a_call() == ""
