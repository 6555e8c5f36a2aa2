import pytest

from tests.support import reasons
from timemachine.folder.skip_rules import Rules
from timemachine.folder.watch.debounce import Debouncer
from timemachine.model import FolderSettings, name_of


def reason(path, **settings):
    bare = path.removesuffix("/")
    return Rules(FolderSettings(**settings), {}).reason(bare, name_of(bare), path.endswith("/"))


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("a/.git/", "version-control"),
        ("node_modules/", "dependencies"),
        ("~$Budget.xlsx", "temporary"),
        (".~lock.Plan.odt#", "temporary"),
        ("THUMBS.DB", "system"),
        ("keys/id_rsa.pub", "credentials"),
        ("site.pem", "credentials"),
        (".ssh/", "credentials"),
        ("film.swf", None),
        ("notes.txt~", None),
        (".gitignore", None),
        ("venv/", None),
        ("id_rsa notes/", None),
        ("old.tmp/", None),
        ("node_modules", None),
    ],
)
def test_defaults(path, expected):
    assert reason(path) == expected


def test_every_default_is_a_setting():
    assert reason(".env", skip_credentials=False) is None
    assert reason("a/.env", include=(".env",)) is None
    assert reason("a/private/", skip=("private/",)) == reason("b.iso", skip=("*.iso",)) == "pattern"
    assert reason("private", skip=("private/",)) is None


def test_a_virtual_environment_is_known_by_its_marker_and_gitignore_is_not_obeyed(desk):
    desk.write({"tools/pyvenv.cfg": "", "tools/lib/x.py": "", ".gitignore": "*.txt"})
    saved = desk.save()
    assert reasons(saved.skipped) == {"tools": "dependencies"} and saved.snapshot.root.files == 4


def test_hints_wait_for_quiet_but_not_for_ever():
    pending = Debouncer(quiet=2, longest_wait=30)
    assert not pending.is_due(100)
    for second in range(100, 130):
        pending.add({"a"}, second)
        assert not pending.is_due(second + 0.5)
    assert pending.is_due(130)
    pending.paths.clear()
    pending.add({"a"}, 200)
    assert not pending.is_due(201) and pending.is_due(202)
