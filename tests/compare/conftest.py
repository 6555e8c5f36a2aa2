import pytest

from timemachine.compare.worker.client import Comparer


@pytest.fixture(scope="session")
def comparer():
    with Comparer() as shared:
        yield shared


@pytest.fixture
def compare(comparer, tmp_path):
    """Compares two versions, given as bytes or text, in the real worker, and checks the result's shape."""
    from tests.compare.checks import assert_well_formed

    def run(name, before, after):
        paths = []
        for side, content in (("before", before), ("after", after)):
            paths.append(None if content is None else tmp_path / side)
            if content is not None:
                paths[-1].write_bytes(content.encode() if isinstance(content, str) else content)
        result = comparer.compare(name, *paths)
        assert_well_formed(result)
        return result

    return run
