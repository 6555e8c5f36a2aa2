"""Picks a face, and imports only that."""

import sys


def main() -> None:
    if sys.argv[1:] == ["--compare-worker"]:
        from timemachine.compare.worker import serve

        serve()
        return
    from timemachine.cli.main import run

    sys.exit(run(sys.argv[1:], _open_window))


def _open_window(sample: bool) -> int:
    from timemachine.ui.launch import launch

    return launch(sample)


if __name__ == "__main__":
    main()
