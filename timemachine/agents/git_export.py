"""Writing a snapshot to a ref of our own in the git repository that holds the folder.

`git fast-import` needs no index, no work tree and no identity, and changes only the ref that it is given.
"""

import os
import re
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from timemachine.errors import GitFailed
from timemachine.history.diff import FolderView
from timemachine.model import Entry, EntryKind, Snapshot, join
from timemachine.service.as_json import label_of
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.system import files
from timemachine.system.clock import SECOND, local_time
from timemachine.system.display import printable
from timemachine.system.language import _
from timemachine.system.progress import Progress

_GIT = ("git", "-c", f"core.hooksPath={os.devnull}")  # the user's hooks are for the user's own refs
# Set inside a git hook or alias, they would lead to another repository.
_REDIRECTIONS = {"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_NAMESPACE"}


@dataclass(frozen=True)
class Exported:
    """The result of an export. `created` is false if the ref already held that snapshot."""

    ref: str
    commit: str
    created: bool


def export(folder: ProtectedFolder, snapshot: Snapshot, progress: Progress) -> Exported:
    """Commits a snapshot on top of the last export.

    Exporting the same one twice in a row makes no new commit.
    """
    git = _Git(folder.path)
    prefix = git.ask("rev-parse", "--show-prefix").removesuffix(b"\n").removesuffix(b"/")
    ref = "refs/timemachine/" + _ref_name(folder.history.every_branch()[snapshot.branch].name)
    trailer = f"Snapshot: {snapshot.id} {snapshot.state}\n"
    last = git.commit_at(ref)
    if last and git.ask("cat-file", "commit", last).endswith(trailer.encode()):
        return Exported(ref, last, created=False)
    moment = local_time(snapshot.time)
    title = snapshot.name or label_of(snapshot) or f"Snapshot of {moment:%Y-%m-%d %H:%M}"
    message = f"{title}\n\n{trailer}".encode()

    def stream() -> Iterator[bytes]:
        yield f"feature done\ncommit {ref}\n".encode()
        yield f"committer Folder Time Machine <> {max(0, snapshot.time // SECOND)} {moment:%z}\n".encode()
        yield b"data %d\n%s\n" % (len(message), message)
        yield (f"from {last}\n" if last else "").encode() + b"deleteall\n"
        if prefix and (head := git.commit_at("HEAD")):  # so that what is around the folder shows as unchanged
            tree = git.ask("rev-parse", f"{head}^{{tree}}").strip()
            yield b'M 040000 %s ""\nD %s\n' % (tree, _quoted(prefix))
        for path, entry in _files(folder.history.view(snapshot), snapshot.root, files.decode_name(prefix)):
            progress.stop_if_cancelled()
            is_link = entry.kind is EntryKind.LINK
            mode = b"120000" if is_link else b"100755" if entry.mode & 0o100 else b"100644"
            size = len(entry.ref) if is_link else entry.size
            yield b"M %s inline %s\ndata %d\n" % (mode, _quoted(files.encode_name(path)), size)
            yield from [entry.ref] if is_link else folder.history.read(entry)
            progress.files, progress.bytes = progress.files + 1, progress.bytes + size
        yield b"\ndone\n"

    git.take_in(stream())
    return Exported(ref, git.commit_at(ref) or "", created=True)


def _files(view: FolderView, folder: Entry, path: str) -> Iterator[tuple[str, Entry]]:
    for name, entry in view.load(folder).items():
        if entry.is_saved and name.lower() != ".git":  # git allows no such name
            if entry.is_folder:
                yield from _files(view, entry, join(path, name))
            else:
                yield join(path, name), entry


def _ref_name(branch: str) -> str:
    return re.sub(r'[\s~^:?*\[\\/<>|"]|@(?=\{)|^\.|\.(?=\.|$|lock$)', "-", branch)


def _quoted(path: bytes) -> bytes:
    return b'"%s"' % re.sub(rb'[\x00-\x1f"\\]', lambda found: b"\\%03o" % found[0][0], path)


class _Git:
    """Runs git in one folder, and turns its failures into `GitFailed`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._environment = {name: value for name, value in os.environ.items() if name not in _REDIRECTIONS}

    def ask(self, *arguments: str) -> bytes:
        answer = self._run(*arguments)
        if answer.returncode:
            raise self._refusal(answer.stderr)
        return answer.stdout

    def commit_at(self, name: str) -> str | None:
        return (
            self._run("rev-parse", "--quiet", "--verify", f"{name}^{{commit}}").stdout.decode().strip()
            or None
        )

    def take_in(self, stream: Iterator[bytes]) -> None:
        command = [*_GIT, "-C", str(self._folder), "fast-import", "--quiet"]
        with tempfile.TemporaryFile() as said:
            child = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=said, env=self._environment)
            assert child.stdin
            try:
                with suppress(BrokenPipeError):  # git has given up, and says why
                    child.stdin.writelines(stream)
            except BaseException:
                child.kill()  # at an early end of its input it would leave a crash report in the repository
                raise
            finally:
                with suppress(OSError):
                    child.stdin.close()
                child.wait()
            if child.returncode:
                said.seek(0)
                raise self._refusal(said.read())

    def _run(self, *arguments: str) -> subprocess.CompletedProcess[bytes]:
        try:
            command = [*_GIT, "-C", str(self._folder), *arguments]
            return subprocess.run(command, capture_output=True, env=self._environment)
        except OSError as error:
            message = _("git could not be started ({cause}). Install it, then try again.")
            raise GitFailed(message.format(cause=files.explain(error))) from error

    def _refusal(self, words: bytes) -> GitFailed:
        message = _(
            "git refused ({cause}). Check that “git status” works in {folder}, or run “git init” there."
        )
        cause = words.decode(errors="replace").strip().partition("\n")[0].removeprefix("fatal: ")
        return GitFailed(message.format(cause=printable(cause), folder=printable(str(self._folder))))
