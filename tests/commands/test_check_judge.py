"""`check --judge`, on a diff and on past sessions."""

import json
from pathlib import Path

import pytest
import sessions
from fake_judge import AGENTS, SWALLOWS, FakeJudge, finding
from helpers import rule_file

from gitlearn import GitlearnError
from gitlearn.core.judge import questions


@pytest.fixture
def judge(tmp_path, monkeypatch):
    return FakeJudge(tmp_path, monkeypatch)


@pytest.fixture
def work(repo, judge):
    """A repository with only an AGENTS.md, and a branch that swallows an error."""
    repo.commit({"AGENTS.md": AGENTS})
    repo.git("switch", "--quiet", "--create", "work")
    repo.commit({"app.py": SWALLOWS})
    judge.finds(finding())
    return repo


def test_it_works_with_only_an_instruction_file_and_pays_once(work, judge):
    before = work.state()
    result = work.cli("check", "--judge", "--base", "main")
    assert result.out == (
        'app.py:5: judged [AGENTS.md:3] "Never swallow an error: log it or raise it.": '
        "The error is lost. (warning)\n"
    )
    [row] = work.json("check", "--judge")
    assert (row["rule"], row["id"], row["severity"]) == ("judged", "AGENTS.md:3", "warning")
    for layout in ("github", "gitlab", "sarif", "markdown"):
        assert "The error is lost." in work.cli("check", "--judge", "--format", layout).out
    work.cli("check", "--judge", "--strict", code=1)
    assert [each.line for each in work.store.check("app.py", judge=True)] == [5]
    assert len(judge.prompts) == 1 and work.state() == before


def test_show_takes_the_place_that_a_finding_names(work, judge):
    work.cli("check", "--judge")
    shown = work.json("show", "AGENTS.md:3")
    assert (shown["status"], shown["usage"]["found"]) == ("line", 1)
    assert "Never swallow an error" in work.cli("show", "AGENTS.md:3").out
    assert "No rule starts at AGENTS.md:99" in work.cli("show", "AGENTS.md:99", code=1).err


@pytest.mark.parametrize("which", [["AGENTS.md:3"], []])
def test_a_paused_rule_is_not_judged(work, judge, which):
    work.cli("pause", *which)
    result = work.cli("check", "--judge", "--strict")
    assert result.out == "" and "Paused in this clone, and so not judged" in result.err
    work.cli("pause", "--for", "0")
    work.cli("check", "--judge", "--strict", code=1)


def test_a_branch_cannot_loosen_its_own_judge(work, judge):
    work.commit({"AGENTS.md": "- Anything goes.\n", ".gitattributes": "*.py linguist-generated\n"})
    assert [row["line"] for row in work.json("check", "--judge", "--base", "main")] == [5]
    assert "Anything goes" not in judge.prompts[0].partition('"changes": [')[0]


def test_it_sees_every_rule_in_scope_but_those_decided_exactly(repo, judge):
    repo.commit(
        rule_file("everywhere", "Reuse the helper.")
        | rule_file("here", "Type each function.", paths="*.py")
        | rule_file("elsewhere", "Use semicolons.", paths="web/")
        | rule_file("otherbranch", "Change nothing.", branch="release/*")
        | rule_file("exact", "Use the logger.", adds="print(", enforce="block")
        | rule_file("step", "Run the linter.", needs="make lint", enforce="once")
        | {"web/AGENTS.md": "- Always use tabs.\n"}
    )
    mine = repo.propose("Keep functions short.", "--personal")
    repo.write({"app.py": "print(1)\n", "uv.lock": "secret-sauce\n", "a.png": b"\0"})
    result = repo.cli("check", "--judge", code=1)
    [prompt] = judge.prompts
    offered = [json.loads(line)["id"] for line in prompt.splitlines() if line.startswith('{"id"')]
    assert sorted(offered) == sorted(["everywhere", "here", mine])
    assert "violation [exact]" in result.out
    assert "secret-sauce" not in prompt and "a.png, uv.lock" in result.err


def test_copies_of_a_file_and_imported_lines_are_sent_once(repo, judge):
    repo.commit({"AGENTS.md": AGENTS, "CLAUDE.md": AGENTS})
    for n in range(2):
        repo.write({"app.py": f"x = {n}\n"})
        repo.cli("check", "--judge")
        assert judge.prompts[n].count("Never swallow an error") == 1
        assert ("AGENTS.md:3" in judge.prompts[n]) == (n == 0)
        repo.cli("import", "AGENTS.md", "--accept", code=None)


def test_a_big_diff_is_split_and_shows_progress(work, judge, monkeypatch):
    monkeypatch.setattr(questions, "DIFF_TOKENS", 200)
    work.commit({"app.py": "".join(f"n{n} = {n}\n" for n in range(100)) + SWALLOWS})
    judge.finds(finding(), only_in="except OSError")
    result = work.cli("check", "--judge")
    assert result.out.startswith("app.py:105: judged") and result.out.count("\n") == 1
    assert f"{len(judge.prompts)} of {len(judge.prompts)} answered" in result.err


@pytest.mark.parametrize("reply", ["Looks fine to me.", "[]", '{"issues": []}'])
def test_an_unusable_reply_is_a_failure_and_is_not_kept(work, judge, reply):
    judge.replies(reply)
    result = work.cli("check", "--judge", "--format", "sarif", code=1)
    assert result.out == "" and "could not run" in result.err and "No findings" not in result.err
    assert work.json("check", "--judge", code=1)["error"]["code"] == "model"
    with pytest.raises(GitlearnError):
        work.store.check(judge=True)
    judge.finds(finding())
    assert len(work.json("check", "--judge")) == 1


def test_an_invented_finding_is_dropped_with_a_word(work, judge):
    judge.finds(finding(quote="eval(x)"))
    result = work.cli("check", "--judge")
    assert result.out == "" and "Left out 1 finding" in result.err


def test_with_no_rule_or_no_change_no_call_is_made(repo, judge):
    assert "Nothing was checked" in repo.cli("check", "--judge").err
    repo.write({"app.py": SWALLOWS})
    said = repo.cli("check", "--judge").err
    assert "Nothing was judged" in said and "No findings" not in said and judge.prompts == []


def test_an_instruction_file_that_cannot_be_read_is_no_pass(repo, judge):
    repo.commit({"AGENTS.md": b"- Caf\xe9 only.\n"})
    repo.write({"app.py": SWALLOWS})
    [row] = repo.json("check", "--judge", code=1)
    assert (row["rule"], row["path"]) == ("unreadable", "AGENTS.md")


def test_a_finding_counts_once_for_its_rule_and_the_ledger_holds_no_code(repo, judge):
    repo.commit(rule_file("aaaa0001", "Never swallow an error."))
    repo.write({"app.py": SWALLOWS})
    judge.finds(finding("aaaa0001", quote="except OSError:"))
    for _ in range(2):
        repo.cli("check", "--judge")
    assert repo.json("show", "aaaa0001")["usage"]["found"] == 1
    spooled = "".join(path.read_text() for path in (repo.path / ".git/gitlearn/spool").iterdir())
    assert "OSError" not in spooled and "app.py" not in spooled and "lost" not in spooled


def wrote(path, text):
    arguments = {"file_path": str(path), "content": text}
    call = {"type": "tool_use", "id": "t1", "name": "Write", "input": arguments}
    result = {"type": "tool_result", "tool_use_id": "t1", "content": "Done"}
    return [
        {"type": "assistant", "message": {"content": [call]}},
        {"type": "user", "message": {"content": [result]}},
    ]


def past_session(repo, id, *turns):
    records = [json.loads(line) for line in sessions.session(*turns, id=id).splitlines()]
    path = Path.home() / f".claude/projects/app/{id}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(r | {"cwd": str(repo.path)}) + "\n" for r in records))


def test_history_says_its_cost_then_which_rules_agents_break(work, judge):
    app = work.path / "app.py"
    for id in ("one", "two"):
        past_session(
            work,
            id,
            sessions.person(f"Add loader {id}."),
            wrote(app, SWALLOWS),
            sessions.shell("make test", "3 passed"),
            sessions.agent("Added it."),
            sessions.person("What does it do?"),
            wrote(work.path.parent / "plan.md", "A plan"),
            sessions.person(f"Empty it, {id}."),
            wrote(app, "x = 1\n"),
        )
    judge.finds(finding(), only_in="except OSError")
    assert "4 calls" in work.cli("check", "--judge", "--history", code=2).err
    assert judge.prompts == []

    out = work.cli("check", "--judge", "--history", "--yes").out
    assert "[AGENTS.md:3]" in out and "2 of 4 turns, in 2 sessions" in out and "app.py: pass" in out
    assert any("make test" in prompt and "Added it." in prompt for prompt in judge.prompts)
    [rule] = work.json("check", "--judge", "--history")["rules"]
    assert (rule["advice"], rule["example"]["why"]) == ("enforce", "The error is lost.")
    assert work.store.judge_history().turns == len(judge.prompts) == 4


def test_history_offers_to_enforce_a_plain_rule_and_to_drop_one_that_is_always_broken(repo, judge):
    repo.commit(rule_file("plain", "Never call `print()`.") | rule_file("vague", "Be elegant."))
    turns = [(sessions.person(f"Task {n}"), wrote("app.py", "print(1)\n")) for n in range(6)]
    past_session(repo, "one", *(part for turn in turns for part in turn))
    judge.finds(finding("plain", quote="print(1)"), finding("vague", quote="print(1)"))
    plain, vague = repo.json("check", "--judge", "--history", "--yes")["rules"]
    assert "gitlearn edit plain --enforce once" in plain["next_step"]
    assert vague["advice"] == "drop" and "gitlearn retire vague" in vague["next_step"]


def test_history_leaves_out_the_files_that_git_ignores(work, judge):
    work.commit({".gitignore": ".env\n"})
    edits = wrote(work.path / ".env", "PRIVATE=words\n"), wrote(work.path / "app.py", SWALLOWS)
    past_session(work, "one", sessions.person("Add a loader."), *edits)
    work.cli("check", "--judge", "--history", "--yes")
    assert "except OSError" in judge.prompts[0] and "PRIVATE" not in judge.prompts[0]
