import shutil

from tests.support import picture


def test_copy_then_recover_with_the_data_directory_deleted(cli, tm, desk, tmp_path, private_home):
    assert tm("status")["folders"][0]["second_copy"] is None
    assert "No second copy" in cli("status").out
    answer = cli("-C", desk.path, "copy", "--to", tmp_path / "usb")
    assert answer.code == 0 and "not encrypted" in answer.err and "same drive" in answer.err
    desk.edit({"plan.txt": "two"}, "v2")
    assert not tm("status")["folders"][0]["second_copy"]["up_to_date"]
    refreshed = tm("copy", "--verify")
    assert refreshed["copied_bytes"] > 0
    assert tm("status")["folders"][0]["second_copy"] == {
        "path": refreshed["path"],
        "refreshed": refreshed["refreshed"],
        "up_to_date": True,
    }
    assert "up to date, refreshed" in cli("status").out
    log = tm("log")
    desk.library.close()
    shutil.rmtree(private_home / "app")

    answer = cli("recover", tmp_path / "usb", "--to", tmp_path / "new", "--folder", "work", "--json")
    assert answer.code == 0 and answer.json["verified"] and answer.json["snapshot"]["name"] == "v2"
    assert picture(tmp_path / "new") == desk.picture()
    assert cli("-C", tmp_path / "new", "log", "--json").json == log


def test_failures_have_their_kinds_and_codes(cli, tm, desk, tmp_path):
    def failure(*arguments):
        answer = cli("-C", desk.path, *arguments, "--json")
        return answer.code, answer.json["error"]["kind"]

    assert failure("copy") == (1, "not-found")
    assert failure("copy", "--to", "") == failure("copy", "--to", desk / "in") == (1, "bad-input")
    assert failure("copy", "--stop", "--verify") == failure("recover", tmp_path) == (2, "usage")
    tm("copy", "--to", tmp_path / "usb")
    assert failure("recover", tmp_path / "usb", "--to", tmp_path) == (1, "bad-input")
    (tmp_path / "usb").rename(tmp_path / "away")
    assert failure("copy") == (1, "unavailable")
    assert tm("copy", "--stop") == {"stopped": True} and failure("copy") == (1, "not-found")


def test_check_heals_from_the_copy_and_a_damaged_copy_recovers_with_code_3(cli, tm, desk, tmp_path):
    desk.edit({"plan.txt": "only in the history"})
    pack = desk.packs()[-1]
    desk.edit({"plan.txt": "three"})
    tm("copy", "--to", tmp_path / "usb")
    pack.unlink()
    assert cli("-C", desk.path, "check").code == 1
    assert "second copy" in tm("check", "--repair")["repaired"][0]
    next((tmp_path / "usb").rglob(pack.name)).unlink()
    answer = cli("recover", tmp_path / "usb", "--to", tmp_path / "new")
    assert answer.code == 3 and "damaged or missing" in answer.out
    assert picture(tmp_path / "new") == desk.picture()
