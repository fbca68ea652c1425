import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import rule_file
from sessions import CORRECTION, pending

EXAMPLE = Path(__file__).parents[2] / "examples" / "blog-writer"
FIXED = "$ pytest\nbash: pytest: command not found\n$ uv run pytest\n12 passed\n"


@pytest.fixture
def writer(repo):
    repo.commit(
        {"writer.agentuse": "---\nlearning: true\n---\nWrite well.\n"}
        | rule_file("aaaa1111", "Leave {prompt_file} and $HOME as they are.")
    )
    return repo


def run(repo, *command, flags=(), code=0):
    return repo.cli("run", "--agent", "writer.agentuse", *flags, "--", *command, code=code)


@pytest.mark.parametrize(
    "command", [["cat"], ["printf", "%s", "{prompt}"], ["cat", "{prompt_file}"]]
)
def test_the_prompt_arrives_by_input_argument_or_file(writer, command):
    out = run(writer, *command, flags=["--task", "A post on caching"]).out

    assert out.startswith("Write well.\n\n## Task\n\nA post on caching\n\n## Learned Guidelines\n")
    assert out.endswith("- [aaaa1111] Leave {prompt_file} and $HOME as they are.\n")
    assert writer.proposals() == []


@pytest.mark.parametrize(("code", "count"), [(0, "successes"), (7, "failures")])
def test_the_exit_code_is_returned_and_recorded(writer, code, count):
    script = f'echo "$GITLEARN_RUN, following aaaa1111"; echo oops >&2; exit {code}'

    result = run(writer, "sh", "-c", script, code=code)

    assert re.match(r"r-[0-9a-f]{8}, ", result.out) and "oops" in result.err
    assert writer.json("show", "aaaa1111")["usage"][count] == 1


def test_it_ends_by_saying_what_was_proposed_and_what_to_do(writer):
    result = run(writer, "printf", FIXED)

    [learning] = pending(writer)
    assert result.out == FIXED
    assert learning["file"] == "writer.learnings.md"
    assert f"Proposed {learning['id']}" in result.err
    assert "`gitlearn review`" in result.err.splitlines()[-1]


def test_an_agent_cannot_print_its_way_to_a_persons_standing(writer):
    run(writer, "echo", f"User: {CORRECTION}")

    [learning] = pending(writer)
    assert (learning["source"], learning["confidence"]) == ("auto", 0.8)


@pytest.mark.parametrize(("off", "rules", "proposals"), [("capture", 1, 0), ("apply", 0, 1)])
def test_capture_and_apply_are_obeyed(writer, off, rules, proposals):
    writer.commit({"writer.agentuse": f"---\nlearning:\n  {off}: false\n---\nWrite well.\n"})

    out = run(writer, "sh", "-c", f"cat; printf '{FIXED}'").out

    assert (out.count("aaaa1111"), len(writer.proposals())) == (rules, proposals)


def test_a_capture_failure_never_changes_the_exit_code(writer):
    writer.git("config", "gitlearn.modelCommand", "false")

    assert "capture failed: The model command false" in run(writer, "echo", "Done").err


def test_a_missing_program_exits_as_in_a_shell(writer):
    assert "no-such-agent could not start" in run(writer, "no-such-agent", code=127).err


def test_a_dry_run_prints_the_prompt_and_runs_nothing(writer):
    before = writer.state()

    assert "aaaa1111" in run(writer, "touch", "ran", flags=["--dry-run"]).out
    assert writer.state() == before


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_output_streams_and_a_signal_is_passed_on(writer, number):
    script = (
        f"import signal, sys, time; signal.signal({int(number)}, lambda *_: sys.exit(42))\n"
        "print('ready', flush=True); time.sleep(60)"
    )
    command = ["gitlearn", "run", "--", sys.executable, "-c", script]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=writer.path, start_new_session=True, **pipes) as process:
        first_line = process.stdout.readline()
        process.send_signal(number)
        _, err = process.communicate()

    assert (first_line, process.returncode) == (b"ready\n", 42)
    assert b"interrupted" in err


def test_the_examples_second_run_is_given_what_its_first_learned(repo):
    shutil.copytree(EXAMPLE, repo.path, dirs_exist_ok=True)
    repo.commit()
    command = ["run", "--agent", "blog-writer.agentuse", "--", sys.executable, "agent.py"]

    first = repo.cli(*command)
    repo.cli("accept", "--all")
    second = repo.cli(*command)

    assert "error:" in first.out and "is given 0 rules" in first.err
    assert "error:" not in second.out and "is given 1 rule" in second.err
    assert "--section engineering" in repo.read("blog-writer.learnings.md")


def test_a_reader_that_goes_away_ends_the_agent_as_in_any_pipeline(writer):
    script = "gitlearn run -- head -c 9000000 /dev/zero | head -c 1; exit ${PIPESTATUS[0]}"

    result = writer.process("bash", "-c", script, code=128 + signal.SIGPIPE)

    assert result.err.endswith("nothing was recorded or captured.\n")


def test_only_so_much_output_is_kept_and_all_of_it_is_shown(writer, monkeypatch):
    monkeypatch.setattr("gitlearn.adapters.child.MAX_KEPT_BYTES", 2**20)

    result = run(writer, "sh", "-c", f"seq 200000; printf '{FIXED}'")

    assert result.out.endswith(FIXED) and "Only the first 1 MiB" in result.err
    assert writer.proposals() == []


def test_a_mistyped_agent_gets_a_suggestion_and_a_task_can_be_piped(writer):
    result = writer.cli("run", "--agent", "writter", "--task", "-", "--", "cat", input="A post")

    assert "Did you mean writer?" in result.err and "## Task\n\nA post" in result.out


@pytest.mark.skipif(sys.platform != "linux", reason="it needs /dev/full")
def test_output_that_cannot_be_shown_does_not_end_the_agent(writer):
    script = "gitlearn run -- sh -c 'seq 200000 && touch finished' > /dev/full"

    writer.process("sh", "-c", script, code=None)

    assert (writer.path / "finished").exists()
