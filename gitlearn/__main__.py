"""The program's entry. The hook runs on every tool call, so it starts without loading click."""

import gc
import sys


def main() -> None:
    if sys.argv[1:2] == ["hook"] and not {"-h", "--help", "--drain"} & set(sys.argv):
        # The process is short, so collecting garbage would only slow it.
        gc.disable()
        from gitlearn import hook

        hook.main(sys.argv[2:])
        gc.freeze()
        return
    from gitlearn.cli import main as commands

    commands.main()


if __name__ == "__main__":
    main()
