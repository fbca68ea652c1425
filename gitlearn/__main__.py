"""The program's entry. The hook runs on every tool call, so it starts without loading click."""

import sys


def main() -> None:
    if sys.argv[1:2] == ["hook"] and not sys.stdin.isatty():
        from gitlearn.hook import answer

        if answer(sys.argv[2:]):
            return
    from gitlearn.cli import main as commands

    commands.main()


if __name__ == "__main__":
    main()
