import json

import pytest
from helpers import fake_token, rule_file
from sessions import (
    CORRECTED,
    CORRECTION,
    FAILURE,
    FIX,
    LEARNED,
    agent,
    bodies,
    pending,
    person,
    reasons,
    session,
)

PLAIN = f"User: Add requests.\nAssistant: Done.\nUser: {CORRECTION}\n"


def capture(repo, text, *flags):
    return repo.json("capture", "--transcript", "-", *flags, input=text)


def test_a_correction_and_a_fix_are_proposed_and_the_work_is_left_alone(repo):
    repo.write({"s.jsonl": session(*CORRECTED, FAILURE, FIX)})
    before = repo.state()

    correction, fix = repo.json("capture", "--transcript", "s.jsonl")["proposed"]

    assert LEARNED.lower() in correction["body"].lower()
    assert (correction["source"], correction["confidence"]) == ("approval", 0.95)
    assert (fix["source"], fix["category"], fix["run"]) == ("auto", "error-fix", "s1")
    assert "Run `uv run pytest` instead of `pytest`" in fix["body"]
    assert repo.state() == before


def test_an_ordinary_run_teaches_nothing(repo):
    text = session(person("Rename the button, and don't touch the tests."), agent(CORRECTION))

    result = repo.cli("capture", "--transcript", "-", input=text)

    assert (result.out, result.err, repo.proposals()) == ("", "Nothing to learn.\n", [])


@pytest.mark.parametrize("text", [session(*CORRECTED), PLAIN])
def test_a_transcript_is_never_learned_twice_even_after_a_rejection(repo, text):
    [learning] = capture(repo, text)["proposed"]
    repo.cli("reject", learning["id"])

    again = repo.cli("capture", "--transcript", "-", input=text)

    assert "read before" in again.err
    assert repo.proposals() == []


def test_a_growing_session_gives_only_what_is_new(repo):
    capture(repo, session(*CORRECTED, FAILURE))

    later = capture(repo, session(*CORRECTED, FAILURE, FIX))

    assert [learning["category"] for learning in later["proposed"]] == ["error-fix"]
    assert later["skipped"] == []


def test_plain_text_keeps_its_run_as_it_grows_and_shares_it_with_no_other(repo):
    [first] = capture(repo, PLAIN)["proposed"]
    [grown] = capture(repo, PLAIN + "AI: Noted.\nUser: We never deploy on Fridays.\n")["proposed"]
    other = "User: Add requests.\nAI: Added.\nUser: We never commit generated files.\n"

    [unrelated] = capture(repo, other)["proposed"]

    assert first["run"] == grown["run"] != unrelated["run"]


def test_a_dry_run_leaves_the_transcript_unread(repo):
    planned = capture(repo, PLAIN, "--dry-run")

    assert repo.proposals() == []
    assert bodies(capture(repo, PLAIN)) == bodies(planned) != []


def test_broken_lines_are_counted_and_the_rest_is_read(repo):
    text = session(*CORRECTED) + '{"type": "user", "mess\n'

    result = repo.cli("capture", "--transcript", "-", input=text)

    assert "Skipped 1 broken line" in result.err
    assert len(pending(repo)) == 1


def test_a_message_list_saved_on_windows_reads_like_the_clean_one(repo):
    text = json.dumps([{"role": "user", "content": CORRECTION}], indent=2)

    saved = capture(repo, "\ufeff" + text.replace("\n", "\r\n"), "--dry-run")

    assert bodies(saved) == bodies(capture(repo, text)) != []


def test_a_session_copied_with_its_code_fence_reads_like_the_clean_one(repo):
    fenced = capture(repo, f"```json\n{session(*CORRECTED)}```\n", "--dry-run")

    assert bodies(fenced) == bodies(capture(repo, session(*CORRECTED))) != []


def test_a_missing_transcript_is_one_sentence(repo):
    result = repo.cli("capture", "--transcript", "gone.jsonl", code=1)

    assert result.err.startswith("error: Cannot read gone.jsonl")


def test_a_secret_in_a_correction_is_neither_stored_nor_shown(repo):
    result = capture(repo, session(person(f"From now on, always log in with {fake_token()}.")))

    assert (result["proposed"], len(result["skipped"])) == ([], 1)
    assert fake_token() not in json.dumps(result)


def test_an_id_that_the_agent_mentions_is_cited_once_a_run(repo):
    repo.commit(rule_file("aaaa1111", "Quote shell variables."))
    turns = [person("Fix the script."), agent("Quoted them, following [aaaa1111].")]

    capture(repo, session(*turns))
    capture(repo, session(*turns, agent("And again, as aaaa1111 says.")))

    assert repo.json("show", "aaaa1111")["usage"]["cited"] == 1


def test_context_that_is_fed_back_teaches_nothing_and_raises_no_count(repo):
    repo.commit(rule_file("aaaa1111", "We never deploy on Fridays."))
    context = repo.cli("context").out
    before = repo.json("show", "aaaa1111")["usage"]

    results = [
        capture(repo, session(person(f"{context}\nGo on."), agent(context), id=f"s{number}"))
        for number in range(20)
    ]

    assert [result["proposed"] + result["skipped"] for result in results] == [[]] * 20
    assert repo.json("show", "aaaa1111")["usage"] == before


def test_repeats_count_once_a_run_and_lead_the_review(repo):
    capture(repo, session(person("We never deploy on Fridays."), id="s0"))
    [learning] = capture(repo, session(*CORRECTED))["proposed"]
    capture(repo, session(*CORRECTED, id="s2"))
    capture(repo, session(*CORRECTED, agent("Sorry."), person(CORRECTION), id="s2"))

    last = capture(repo, session(*CORRECTED, id="s3"))

    assert (reasons(last), last["skipped"][0]["related"]) == (["duplicate"], learning["id"])
    queue = repo.json("review", "--list")
    assert [item["repeats"] for item in queue] == [2, 0]
    assert queue[0]["id"] == learning["id"]


def test_an_agent_file_without_learning_captures_nothing_and_says_why(repo):
    repo.commit({"writer.agentuse": "Write well.\n"})

    result = repo.cli("capture", "--transcript", "-", "--agent", "writer.agentuse", input=PLAIN)

    assert "`learning: true`" in result.err
    assert repo.proposals() == []


@pytest.mark.parametrize("flags", [["A rule."], ["--comment", "A rule."], ["--title", "One"]])
def test_flags_that_do_not_go_with_a_transcript_are_wrong_usage(repo, flags):
    repo.cli("capture", "--transcript", "-", *flags, input=PLAIN, code=2)

    assert repo.proposals() == []


def test_undecodable_bytes_are_not_taken_for_a_quiet_run(repo):
    result = repo.cli("capture", "--transcript", "-", input=bytes(range(128, 256)), code=1)

    assert "not UTF-8" in result.err
