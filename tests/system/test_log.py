from timemachine.compare.worker.client import Comparer
from timemachine.system import places


def test_a_traceback_from_comparing_reaches_the_log_file(tmp_path):
    (tmp_path / "broken.docx").write_bytes(b"PK\x03\x04 cut short")
    with Comparer() as comparer:
        assert comparer.compare("broken.docx", None, tmp_path / "broken.docx").status == "damaged"
    logged = places.log_file().read_text(encoding="utf-8")
    assert logged.count("Could not compare broken.docx") == 1 and "Traceback" in logged
