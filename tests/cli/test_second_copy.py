import shutil
from pathlib import Path

from tests.second_copy.servers import LOGIN, RunningServer
from tests.support import picture, write
from timemachine.second_copy.config import read_copies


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


def test_one_set_up_serves_all_folders_and_one_recovery_brings_them_back(
    cli, tm, desk, tmp_path, monkeypatch
):
    usb, later = tmp_path / "usb", tmp_path / "later"
    assert "TIMEMACHINE_PASSPHRASE" in cli("copy", "--to", usb, "--encrypt", "--all-folders").err
    assert not usb.exists()
    monkeypatch.setenv("TIMEMACHINE_PASSPHRASE", "four or five words")
    key = cli("copy", "--to", usb, "--encrypt", "--all-folders", "--json").json["recovery_key"]
    monkeypatch.delenv("TIMEMACHINE_PASSPHRASE")
    write(later, {"new.txt": "new"})
    cli("protect", later)
    assert "not complete yet. It is encrypted" in cli("-C", later, "status").out
    assert [each["error"] for each in cli("copy", "--all-folders", "--json").json["copies"]] == [None, None]
    assert "recovery_key" not in tm("copy")

    monkeypatch.setenv("TIMEMACHINE_HOME", str(tmp_path / "new computer"))
    recover = ("recover", usb, "--to", tmp_path / "new", "--all-folders", "--json")
    assert cli(*recover).json["error"]["kind"] == "locked"
    monkeypatch.setenv("TIMEMACHINE_RECOVERY_KEY", key)
    assert cli(*recover).code == 0 and sorted(cli(*recover).json["already_here"]) == ["later", "work"]
    assert (picture(tmp_path / "new/work"), picture(tmp_path / "new/later")) == (
        desk.picture(),
        picture(later),
    )


def test_several_places_each_have_their_status_and_are_stopped_apart(cli, tm, desk, tmp_path):
    def places():
        (status,) = (each for each in tm("status")["folders"] if each["path"] == str(desk.folder.path))
        return [(Path(each["path"]).parts[-3], each["up_to_date"]) for each in status["second_copies"]]

    tm("copy", "--to", tmp_path / "a", "--all-folders")
    tm("copy", "--to", tmp_path / "b", "--add")
    (tmp_path / "a").rename(tmp_path / "away")
    desk.edit({"plan.txt": "two"})
    answer = cli("-C", desk.path, "copy")
    assert answer.code == 3 and "not available" in answer.err and places() == [("a", False), ("b", True)]
    tm("copy", "--stop", "--place", tmp_path / "a")
    tm("copy")
    assert places() == [("b", True)]  # it does not join again
    for name, expected in (("joins", 1), ("does not", 0)):
        write(tmp_path / name, {"file": name})
        cli("protect", tmp_path / name)
        assert len(read_copies(desk.library.find(tmp_path / name).history.path).active) == expected
        cli("copy", "--stop", "--all-folders", "--place", tmp_path / "a")
    tm("copy", "--to", tmp_path / "c")
    assert places() == [("c", True)]


def test_a_server_takes_its_secrets_from_the_environment_once(cli, tm, desk, tmp_path, monkeypatch):
    server = RunningServer("wsgidav", tmp_path / "served")
    try:
        address = server.place().address
        assert "TIMEMACHINE_STORAGE_SECRET" in cli("-C", desk.path, "copy", "--to", address).err
        with monkeypatch.context() as environment:
            environment.setenv("TIMEMACHINE_STORAGE_USER", LOGIN.user)
            environment.setenv("TIMEMACHINE_STORAGE_SECRET", LOGIN.secret)
            environment.setenv("TIMEMACHINE_PASSPHRASE", "four or five words")
            assert tm("copy", "--to", address, "--test") == {"connected": True}
            key = tm("copy", "--to", address)["recovery_key"]
        desk.edit({"plan.txt": "two"})
        assert tm("copy", "--verify")["copied_bytes"] > 0
        page = Path(tm("copy", "--sheet", tmp_path / "sheet.html")["path"]).read_text(encoding="utf-8")
        assert address in page and key in "".join(page.split()) and LOGIN.secret not in page
    finally:
        server.kill()


def test_one_folders_trouble_is_named_and_stops_no_other(cli, tm, desk, tmp_path, private_home):
    for name in ("away", "forgotten"):
        write(tmp_path / name, {"file": name})
        cli("protect", tmp_path / name)
    shutil.rmtree(desk.library.find(tmp_path / "away").registration.history)
    tm("copy", "--to", tmp_path / "usb")
    (private_home / "app/config/second-copy-places.json").write_text("x")
    answer = cli("copy", "--all-folders", "--json")
    failed = {Path(each["folder"]).name: bool(each["error"]) for each in answer.json["copies"]}
    assert answer.code == 3 and failed == {"work": False, "away": True, "forgotten": True}
    assert "forgotten has no second copy" in answer.err and "--all-folders" in cli("status").out
