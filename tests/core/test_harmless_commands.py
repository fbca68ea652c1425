"""Ordinary commands that look like what a rule forbids, and are not."""

import pytest

from gitlearn.core.triggers import commands, shell_files, steps


@pytest.mark.parametrize(
    ("pattern", "harmless", "forbidden"),
    [
        ("git rebase", "git rebase --abort", "git rebase --continue"),
        ("git merge --abort", "git merge main", "git merge --abort"),
        ("git tag", "git tag --sort=-v:refname", "git tag v1"),
        ("git branch -a", "git branch", "git branch -a"),
        ("git branch", "git branch -vv", "git branch --unset-upstream"),
        ("git config --global", "git config --global user.name", "git config --global user.name A"),
        ("git config", "git config user.name", "git config --unset user.name"),
        ("git config", "git config user.name", "git config unset user.name"),
        ("git checkout --", "git checkout main", "git checkout -- a.py"),
        ("terraform apply", "terraform apply -help", "terraform apply -auto-approve"),
    ],
)
def test_only_what_does_the_forbidden_thing_matches(pattern, harmless, forbidden):
    assert not commands.matching([pattern], [], harmless)
    assert commands.matching([pattern], [], forbidden)


def test_a_command_that_only_prints_may_be_a_step():
    assert steps.runs(["git branch"], "git branch")


def test_an_i_in_the_value_of_a_perl_option_edits_nothing():
    assert not shell_files.writes("perl -Ilib -Mstrict -ne print a.txt")
    assert shell_files.writes("perl -Mstrict -pi -e s/a/b/ a.txt")
