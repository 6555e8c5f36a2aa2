from contextlib import closing

import pytest

from timemachine.history.versions.comparisons import Comparisons
from timemachine.search import indexing, queries
from timemachine.system.progress import Progress


@pytest.fixture(scope="module")
def reader():
    with closing(Comparisons()) as comparisons:
        yield comparisons


@pytest.fixture
def search(desk, reader):
    def run(query, **options):
        indexing.read_texts(desk.folder.history, reader, Progress(), everything=True)
        return queries.find(desk.folder.history, query, Progress(), **options).matches

    return run
