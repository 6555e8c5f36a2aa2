"""Putting changes back between files that are given as bytes."""

from itertools import count

from openxml_audit import OpenXmlValidator

from timemachine.compare import engine
from timemachine.compare.edit.merge import merge
from timemachine.compare.edit.values import Selection


class Editing:
    def __init__(self, folder):
        self.folder, self._numbers = folder, count()

    def file(self, name, data):
        path = self.folder / f"{next(self._numbers)}-{name}"
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return path

    def edits(self, name, before, after):
        return engine.compare(name, self.file(name, before), self.file(name, after)).edits

    def merge(self, name, before, after, today=None, pick=None, prefer=None):
        """`pick` is a function of an edit, or words in it."""
        test = (lambda edit: pick in edit.before + edit.after + edit.name) if isinstance(pick, str) else pick
        ids = [edit.id for edit in filter(test, self.edits(name, before, after))]
        paths = [self.file(name, data) for data in (after, after if today is None else today, before)]
        return merge(name, *paths, Selection(ids, prefer=prefer))

    def put_back(self, name, before, after, today=None, pick=None, prefer=None):
        merged = self.merge(name, before, after, today, pick, prefer)
        assert merged.complete, (merged.refusals, merged.clashes)
        return (
            self.file(name, after if today is None else today).read_bytes()
            if merged.data is None
            else merged.data
        )

    def assert_same(self, name, wanted, found):
        assert [(e.kind.value, e.name, e.before, e.after) for e in self.edits(name, wanted, found)] == []

    def assert_valid(self, name, data, *sources):
        """The validator finds no kind of error that the files it was made from lack."""
        new, *known = (validation_errors(self.file(name, each)) for each in (data, *sources))
        assert new.difference(*known) == set()


def validation_errors(path):
    return {error.description for error in OpenXmlValidator().validate(path).errors}
