import random

import pytest
from helpers import CONFIG, Repo, rule_file
from sessions import Agent, agent, person, session, shell

PIP = rule_file("pip", "Add dependencies with `uv add`.", command="pip install", enforce="block")
PRINT = rule_file("print", "Log, do not print.", adds="print(", paths="*.py", enforce="block")
TESTED = rule_file(
    "tested", "Test the code.", command="git commit", needs="pytest", enforce="block"
)
LOCKED = rule_file("locked", "It is generated.", paths="gen/", enforce="once")


def started(repo, files):
    repo.commit(files)
    session = Agent(repo)
    session.start()
    session.prompt("Do the work")
    return session


def usage(repo, id):
    counts = repo.json("show", id)["usage"]
    return counts["stopped"], counts["overridden"]


def test_block_always_refuses_with_the_rule_and_no_event_holds_the_command(repo):
    session = started(repo, PIP)
    for _ in range(2):
        assert "[pip] Add dependencies with `uv add`." in session.run("pip install leftpad").refusal
    assert session.run("uv pip install x; echo 'pip install'").json == {}
    assert usage(repo, "pip") == (2, 0)
    assert not any(
        "leftpad" in f.read_text() for f in (repo.path / ".git/gitlearn/spool").iterdir()
    )


def test_once_lets_a_retry_pass_and_counts_each_subagent_apart(repo):
    session = started(repo, LOCKED)
    assert not session.read("gen/a.py").refusal
    assert "retry" in session.write("gen/a.py", "").refusal
    assert not session.write("gen/a.py", "").refusal
    assert Agent(repo, agent_id="a1").write("gen/a.py", "").refusal
    assert usage(repo, "locked") == (2, 1)


@pytest.mark.parametrize(
    ("host", "event", "tool", "key"),
    [
        ("codex", "PreToolUse", "Bash", "hookSpecificOutput"),
        ("gemini", "BeforeTool", "run_shell_command", "decision"),
        ("copilot", "PreToolUse", "Bash", "permissionDecision"),
        ("opencode", "PreToolUse", "bash", "hookSpecificOutput"),
    ],
)
def test_each_host_is_refused_in_its_own_dialect(repo, host, event, tool, key):
    repo.commit(PIP)
    answer = Agent(repo, host).call(tool, event, command="pip install x")
    assert "[pip]" in answer.refusal and "deny" in str(answer.json[key])


def test_only_added_code_counts(repo):
    session = started(
        repo, PRINT | {"a.py": 'print(0)\ndef f():\n    """Doc.\n    More.\n    """\n'}
    )
    assert not session.edit("a.py", "print(0)", "if x:\n    print(0)").refusal
    assert not session.edit("a.py", "More.", "Call print(x).").refusal
    assert not session.write(
        "b.py", "# print(1)\npprint(1)\nprint(2)  # gitlearn:allow print"
    ).refusal
    assert "adds to a.py: print(1)" in session.edit("a.py", "def f", "print(1)\ndef f").refusal


def test_needs_is_met_by_a_run_after_the_last_edit_or_earlier_in_the_chain(repo):
    session = started(repo, TESTED)
    assert "Run `pytest` first" in session.run("git commit -m x").refusal
    assert not session.run("uv run pytest -q && git commit -m x").refusal
    assert session.run("pytest; git commit -m x").refusal
    session.ran("pytest", failed=True)
    assert session.run("git commit -m x").refusal
    session.ran("pytest")
    assert not session.run("git commit -m x").refusal
    session.wrote("a.py", "x = 1")
    assert session.run("git commit -m x").refusal


def test_a_scoped_command_is_refused_only_after_work_there(repo):
    rule = rule_file("dep", "Ask first.", command="make deploy", paths="infra/", enforce="block")
    session = started(repo, rule)
    assert not session.run("make deploy").refusal
    session.did("mkdir infra; touch infra/main.tf")
    assert session.run("make deploy").refusal


def test_only_accepted_rules_are_enforced_and_retiring_one_stops_it_at_once(repo):
    session = started(repo, PIP)
    repo.propose("No curl.", "--command", "curl", "--enforce", "block")
    repo.write(PRINT)
    assert not session.run("curl x").refusal and not session.write("a.py", "print(1)").refusal
    repo.cli("retire", "pip")
    assert not session.run("pip install x").refusal


def test_a_mistake_in_the_config_leaves_the_rules_enforced(repo):
    session = started(repo, PIP)
    repo.write({CONFIG: "budget: plenty\n"})
    assert session.run("pip install x").refusal


def test_the_stop_sees_shell_writes_but_not_the_persons_work_and_asks_once(repo):
    repo.commit(PRINT | LOCKED)
    repo.write({"mine.py": "print('mine')\n", "gen/mine.txt": ""})
    session = Agent(repo)
    session.prompt("Do the work")
    repo.write({"mine.py": "x = 1\nprint('mine')\n"})
    assert session.stop().json == {}
    session.prompt("Do more")
    with session.running("./generate.sh"):
        repo.write({"new.py": "x = 1\nprint(x)\n", "gen/out.txt": ""})
        repo.git("add", "new.py")
        repo.git("commit", "-m", "Committed by the agent")
    refusal = session.stop().refusal
    assert "Added at new.py:2." in refusal and "You changed gen/out.txt." in refusal
    assert "mine" not in refusal
    assert (
        session.prompt(refusal).json == session.stop(again=True).json == session.stop().json == {}
    )
    assert usage(repo, "print") == (1, 1)


def test_the_stop_asks_for_a_needed_command(repo):
    session = started(
        repo, rule_file("lock", "Lock.", paths="*.toml", needs="uv lock", enforce="once")
    )
    assert not session.write("a.toml", "").refusal
    session.wrote("a.toml", "")
    assert "Run `uv lock` now" in session.stop().refusal
    session.ran("uv lock")
    session.stop(again=True)
    assert usage(repo, "lock") == (1, 0)


def test_work_that_was_checked_out_is_not_the_agents(repo):
    repo.commit(PRINT)
    repo.git("switch", "--quiet", "-c", "theirs")
    repo.commit({"theirs.py": "print(1)\n"}, env={"GIT_COMMITTER_DATE": "2020-01-01T00:00:00Z"})
    repo.git("switch", "--quiet", "main")
    session = started(repo, {})
    session.did("git switch --quiet theirs")
    assert session.stop().json == {}


def places(repo, *args):
    return [(f["path"], f["line"], f["severity"]) for f in repo.json("check", *args, code=None)]


def test_check_reads_added_lines_through_renames_and_past_binary_files(repo):
    old = "".join(f"x{n} = {n}\n" for n in range(9)) + "print('old')\n"
    repo.commit(PRINT | LOCKED | {"old.py": old})
    repo.git("mv", "old.py", "moved.py")
    repo.write({"bin.py": b"\0print(1)", "gen/a": "", "moved.py": old + "print('old')\r\n"})
    assert places(repo, "--staged") == []
    assert places(repo) == [("gen/a", 1, "warning"), ("moved.py", 11, "error")]
    assert places(repo, "gen") == [("gen/a", 1, "warning")]
    assert "moved.py:11: violation [print]" in repo.cli("check", code=1).out
    for layout in ("github", "gitlab", "sarif", "markdown"):
        assert "moved.py" in repo.cli("check", "--format", layout, code=1).out


@pytest.mark.parametrize("seed", range(3))
def test_check_finds_exactly_the_added_violations_in_any_diff(repo, seed):
    rng = random.Random(seed)
    names = ["a.py", "b c.py", "-d.py", "é/ü.py", 'q"t.py', "x\ty.py", "@@ -1 +1 @@.py", ":e.py"]
    noise = ["", "x = 1", "+++ b/z", "@@ -1 +1 @@", "\\ No newline", "\f", "y = '\u2028'"]

    def lines(mark):
        return [rng.choice([*noise, f"print({mark}{n})"]) for n in range(rng.randrange(1, 30))]

    files = {name: lines(f"old{n}_") for n, name in enumerate(names)}
    ends = {name: rng.choice(["\n", "\r\n"]) for name in names}
    rule = rule_file("log", "Use the logger.", adds="print(", enforce="block")
    base = repo.commit(rule | {name: ends[name].join(rows) for name, rows in files.items()})
    for rows in files.values():
        at = rng.randrange(len(rows))
        rows[at : at + rng.randrange(4)] = lines("new")
    repo.write({name: ends[name].join(rows) for name, rows in files.items()})
    added = {(f, n) for f, rows in files.items() for n, row in enumerate(rows, 1) if "(new" in row}

    def found(*flags):
        return {(each["path"], each["line"]) for each in repo.json("check", *flags, code=1)}

    assert found() == added
    repo.git("add", "--all")
    assert found("--staged") == added
    repo.commit()
    assert found("--base", base) == added


def test_a_branch_cannot_loosen_the_rule_that_it_breaks(repo):
    repo.commit(PRINT)
    repo.git("switch", "--quiet", "-c", "work")
    repo.commit(dict.fromkeys(PRINT) | {"a.py": "print(1)\n"})
    assert [(f.id, f.path) for f in repo.store.check(base="main")] == [("print", "a.py")]


@pytest.mark.parametrize("target", ["pre-commit", "git-hooks"])
def test_a_real_commit_fails_on_a_new_violation_and_not_an_old_one(repo, target):
    repo.commit(PRINT | {"a.py": "print(0)\n"})
    repo.cli("install", target)
    if target == "pre-commit":
        repo.process("pre-commit", "install")
    repo.commit({"a.py": "print(0)\nx = 1\n"})
    repo.write({"a.py": "print(0)\nprint(1)\n"})
    done = repo.process("git", "commit", "-am", "Print", code=1)
    assert "a.py:2: violation" in done.out + done.err


def test_a_models_enforce_is_never_taken_in_bulk_or_automatically(repo):
    repo.commit({CONFIG: "auto_accept: [auto]\n"})
    flags = ("--command", "curl", "--enforce", "block", "--source", "auto")
    id = repo.propose("Fetch through the client.", *flags)
    assert repo.json("accept", "--all", code=1)["refused"][0]["reason"] == "enforce"
    repo.cli("accept", id)


def test_the_table_has_the_replays_counts_and_not_its_commands(repo):
    Agent(repo).run("pip install private-name")
    Agent(repo).run("ls")
    repo.propose("Add dependencies with uv.", "--command", "pip install", "--enforce", "block")
    table = repo.cli("review", "--format", "markdown").out
    assert "**Refuses:** pip install (always)" in table and "1 of 2 recent agent commands" in table
    assert "private-name" not in table


@pytest.mark.parametrize(
    "turns",
    [
        [agent("I am ignoring [aaaa0001] here.")],
        [agent("Noted [aaaa0001]."), shell("pip install x", "Done")],
    ],
)
def test_a_session_that_breaks_a_rule_does_not_cite_it(repo, turns):
    repo.commit(rule_file("aaaa0001", "Never run `pip install`."))
    repo.cli("capture", "--transcript", "-", input=session(person("Add x."), *turns))
    assert repo.json("show", "aaaa0001")["usage"]["cited"] == 0


def test_maintain_loosens_a_rule_that_is_mostly_overridden_and_stats_leads_with_it(repo):
    repo.commit(LOCKED | rule_file("html", "Mind `<b>` and ![x](http://a.example/x) <img src=x>."))
    for id in "abc":
        for _ in range(2):
            Agent(repo, id=id).write("gen/a", "")
    [item] = repo.json("maintain")["proposed"]
    assert (item["id"], item["learning"]["enforce"]) == ("locked", None)
    repo.cli("stats", "--html", "page.html")
    page = repo.read("page.html")
    assert page.index("Mistakes stopped") < page.index("<table")
    assert "<code>&lt;b&gt;</code>" in page and "<img" not in page and "href" not in page


def test_work_done_after_a_turn_that_never_stopped_is_the_persons(repo):
    session = started(repo, PRINT)
    repo.write({"mine.py": "print(1)\n"})
    session.prompt("Go on")
    assert session.stop().json == {}


def test_neither_a_pull_nor_a_stash_is_the_agents_work(repo):
    repo.commit(PRINT | LOCKED | {"gen/a.py": ""})
    repo.write({"gen/a.py": "mine = 1\n"})
    session = Agent(repo)
    session.prompt("Catch up")
    other = Repo(repo.path.with_name("other"))
    repo.git("clone", "--quiet", ".", other.path)
    other.commit({"theirs.py": "print(1)\n"})
    for command in ("git stash", f"git pull --ff-only {other.path}", "git stash pop"):
        session.did(command)
    assert session.stop().json == {}


def test_a_file_renamed_without_git_keeps_its_old_violations(repo):
    repo.commit(PRINT | {"a.py": "x = 1\nprint(1)\n"})
    repo.write({"a.py": None, "b.py": "x = 1\nprint(1)\nprint(2)\n"})
    assert [each["line"] for each in repo.json("check", code=1)] == [3]


def test_an_edit_is_judged_where_it_lands(repo):
    session = started(repo, PRINT | {"a.py": '"""Use log(x).\nx\n"""\ndef g():\nx\nlog(1)\n'})
    everywhere = {"old_string": "log(", "new_string": "print(", "replace_all": True}
    assert session.call("Edit", file_path="a.py", **everywhere).refusal
    for body in ("a.py\n@@ def g():\n x\n+print(1)", "t.txt\n*** Move to: t.py\n@@\n+print(1)"):
        patch = f"*** Begin Patch\n*** Update File: {body}\n*** End Patch"
        assert session.call("apply_patch", command=patch).refusal


def test_rules_hold_in_a_nested_repository_and_after_the_hook_line_changes(repo):
    repo.commit(rule_file("pip", "Use uv.", command="pip install", enforce="block"))
    assert Agent(repo, flags=["--user"]).run("pip install x").refusal
    Agent(repo).start("resume")
    assert Agent(repo).run("pip install x").refusal
    assert Agent(Repo.create(repo.path / "vendor")).run("pip install x").refusal


@pytest.mark.parametrize(
    ("text", "refused"),
    [("Use `uv add`, not `pip install`.", "pip install"), ("Do not use `print()`.", "print(")],
)
def test_enforcing_takes_its_trigger_from_the_wording_and_says_which(repo, text, refused):
    assert refused in repo.cli("edit", repo.learn(text), "--enforce", "block", "--accept").err
    [rule] = repo.json("list")
    assert rule["commands"] + rule["adds"] == [refused]


def test_a_scoped_command_is_refused_in_its_folder(repo):
    rule = rule_file("npm", "Use pnpm.", command="npm install", paths="web/**", enforce="block")
    session = started(repo, rule)
    assert session.run("cd web && npm install").refusal
    assert Agent(repo / "web").run("npm install").refusal
    assert not session.run("cd tools && npm install").refusal


def test_a_scoped_command_is_refused_where_it_would_really_run(repo):
    rule = rule_file("npm", "Use pnpm.", command="npm install", paths="web/", enforce="block")
    session = started(repo, rule | {"web/a": "", "api/a": ""})
    inside = [
        "cd api; cd ../web && npm install",
        "(cd web && npm install)",
        "cd web && sh -c 'npm install'",
        "npm --prefix web install",
        'cd api; cd "$(git rev-parse --show-toplevel)/web" && npm install',
        'cd "$PWD/web" && npm install',
    ]
    outside = [
        "cd web && npm run x; cd ../api && npm install",
        "cd web && ls && cd - && npm install",
        "pushd web; cd src; popd; npm install",
        "(cd web && ls); npm install",
        "npm install; cd web",
        'cd web; cd "$ROOT" && npm install',
        "cd web; npm --prefix=../api install",
    ]
    assert [script for script in inside + outside if session.run(script).refusal] == inside
    for key in ("workdir", "dir_path"):
        assert session.call("Bash", command="npm install", **{key: "web"}).refusal
    assert "in web/, or after edits there" in repo.json("show", "npm")["refuses"]


@pytest.mark.parametrize("undoing", ["commit --amend -m Better", "reset --soft HEAD~1"])
def test_the_stop_does_not_blame_the_agent_for_a_commit_that_it_rewrites(repo, undoing):
    repo.commit(PRINT | LOCKED)
    session = started(repo, {"a.py": "print(1)\n", "b.py": "print(2)\n", "gen/x": ""})
    with session.running(f"./fix.sh && git {undoing}"):
        repo.write({"a.py": "print(1)\nx = 1\nprint(3)\n"})
        repo.git(*undoing.split())
    refusal = session.stop().refusal
    assert "Added at a.py:3." in refusal and "[locked]" not in refusal


@pytest.mark.parametrize("folder", [".claude/worktrees/w", "../w"])
def test_an_edit_in_another_worktree_is_held_to_the_rules(repo, folder):
    repo.commit({"README.md": ""})
    repo.git("worktree", "add", "--quiet", folder)
    repo.write({".git/info/exclude": ".claude\n"})
    deploy = rule_file("dep", "Ask first.", command="make deploy", paths="/src/", enforce="block")
    generated = rule_file("gen", "Generated.", paths="/src/gen/", enforce="block")
    session = started(repo, deploy | generated)
    assert session.write(f"{folder}/src/gen/a.py", "").refusal
    assert not session.write(f"{folder}/src/a.py", "").refusal
    assert not session.run("make deploy").refusal


def test_a_trigger_that_cannot_work_is_explained_at_capture(repo):
    flags = ("--command", "HUSKY=0 git commit", "--enforce", "block")
    assert "refuses:" not in repo.cli("capture", "Keep hooks on.", *flags).err
    assert "does not start with a program" in repo.cli("accept", *repo.ids("review"), code=1).err
    said = repo.cli("capture", "No local URLs.", "--adds", "http://localhost", "--enforce", "once")
    assert """--adds '"*http://localhost'""" in said.err
    rule = rule_file("url", "Read hosts from config.", adds='"*http://localhost', enforce="block")
    assert started(repo, rule).write("a.py", 'u = "http://localhost:3000"').refusal
