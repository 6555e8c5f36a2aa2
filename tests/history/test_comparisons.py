from contextlib import closing

from timemachine.compare.worker.client import Comparer
from timemachine.history.versions.comparisons import Comparisons
from timemachine.history.versions.temp_copies import Version, discard_copies
from timemachine.system.progress import Progress


def test_a_file_is_not_called_damaged_because_its_copies_were_just_discarded(desk, monkeypatch):
    history, compare, mishaps = desk.folder.history, Comparer.compare, [discard_copies]
    snapshots = desk.first, desk.edit({"plan.txt": "two"})
    versions = [Version(history, "plan.txt", history.view(each).entry("plan.txt")) for each in snapshots]

    def after_a_mishap(*arguments):
        while mishaps:
            mishaps.pop()()
        return compare(*arguments)

    monkeypatch.setattr(Comparer, "compare", after_a_mishap)
    with closing(Comparisons()) as comparisons:
        assert comparisons.compare(*versions, Progress()).added() == ["two"] and not mishaps
