"""A decision's commit still gives an outcome after a rebase or a squash."""

from datetime import datetime, timedelta, timezone

import pytest

SUBJECT = "Retry webhook deliveries"


def outcome(repo, id):
    repo.store.maintain(as_of=(datetime.now(timezone.utc) + timedelta(days=5)).isoformat())
    return repo.json("show", id)["outcome"]


@pytest.fixture
def decided(repo):
    repo.commit({"base.py": ""})
    repo.git("switch", "--quiet", "-c", "work")
    repo.commit({"hooks.py": "retry\n"}, SUBJECT)
    id = repo.cli("decide", "Retry webhooks with backoff", "--commit", "HEAD").out.strip()
    repo.git("switch", "--quiet", "main")
    repo.commit({"other.py": ""})
    return id


@pytest.mark.parametrize(
    "message", [SUBJECT, f"{SUBJECT} (#12)", f"Webhooks (#12)\n\n* {SUBJECT}\n\n* Fix a typo"]
)
def test_it_succeeds_and_fails_with_the_commit_that_it_became(repo, decided, message):
    repo.commit({"hooks.py": "retry\n"}, message)
    assert outcome(repo, decided) == "success"

    repo.git("revert", "--no-edit", "HEAD")

    assert outcome(repo, decided) == "failure"


def test_other_work_with_the_same_subject_is_not_taken_for_it(repo, decided):
    repo.commit({"mail.py": "retry\n"}, SUBJECT)

    assert outcome(repo, decided) is None
