"""Picks a face, and imports only that."""

import gc
import os
import sys


def main() -> None:
    if sys.stdout is None or sys.stderr is None:  # a windowed program on Windows
        sys.stdout = sys.stderr = open(os.devnull, "w", encoding="utf-8")  # noqa: SIM115
    if sys.argv[1:] == ["--compare-worker"]:
        from timemachine.compare.worker.server import serve_requests

        serve_requests()
        return
    if sys.argv[1:2] == ["--read-worker"]:
        from timemachine.history.reading import worker

        worker.serve()
        return
    if sys.argv[1:2] == ["--words-worker"]:
        from timemachine.search import tokenizer

        tokenizer.serve()
        return
    if sys.argv[1:] == ["--passphrase-worker"]:
        from timemachine.second_copy.encryption import passphrase

        passphrase.serve()
        return
    if len(sys.argv) == 3 and sys.argv[1] == "--pdf-worker":
        from timemachine.ui.paper import write_pdf

        write_pdf(sys.stdin.buffer.read().decode(), sys.argv[2])
        return
    if len(sys.argv) == 3 and sys.argv[1] == "--watch-worker":
        from timemachine.folder.watch import subprocess_hints

        subprocess_hints.serve(sys.argv[2])
        return
    if sys.argv[1:2] == ["hook"] and not {"-h", "--help"} & set(sys.argv):  # before each tool of an agent's
        from timemachine.agents import hook

        sys.exit(hook.main(sys.argv[2:]))
    if sys.argv[1:2] in ([], ["--at-login"], ["--from-menu"]):  # the flags of `system.desktop`
        if sys.argv[2:]:
            os.environ["TIMEMACHINE_HOME"] = sys.argv[2]
        try:
            sys.exit(_open_window(False, None, at_login=sys.argv[1:2] == ["--at-login"]))
        except Exception as error:
            from timemachine.system.log import as_user_error

            sys.exit(str(as_user_error(error)))
    from timemachine.cli.main import run

    code = run(sys.argv[1:], _open_window)
    gc.freeze()  # or Python would look through every object once more as it ends
    sys.exit(code)


def _open_window(sample: bool, path: "os.PathLike[str] | None", at_login: bool = False) -> int:
    from timemachine.ui.app.launch import launch

    # The directory that we were started in could not be renamed, nor its drive removed, for as long as we run.
    if home := os.environ.get("TIMEMACHINE_HOME"):
        os.environ["TIMEMACHINE_HOME"] = os.path.abspath(home)
    if os.path.isdir(home := os.path.expanduser("~")):
        os.chdir(home)
    return launch(sample, path, at_login=at_login)


if __name__ == "__main__":
    main()
