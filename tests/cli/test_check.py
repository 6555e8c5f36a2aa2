import os


def test_check_exits_1_while_damage_remains(cli, tm, desk):
    assert tm("check") == {"ok": True, "problems": [], "repaired": [], "snapshots": 1}
    content = os.urandom(3000)
    desk.damage(desk.folder.history.view(desk.edit({"plan.txt": content})).entry("plan.txt"))
    desk.write({"plan.txt": "later"})
    for options in ([], ["--repair"]):
        answer = cli("-C", desk.path, "check", *options, "--json")
        assert (answer.code, answer.json["ok"]) == (1, False)
        assert [problem["path"] for problem in answer.json["problems"]] == ["plan.txt"]
    (status,) = tm("status")["folders"]
    assert (status["health"], [alert["kind"] for alert in status["alerts"]]) == ("attention", ["damaged"])
    desk.write({"plan.txt": content})
    answer = cli("-C", desk.path, "check", "--repair")
    assert answer.code == 0 and "1 damaged item was saved again" in answer.out


def test_the_log_lists_a_damaged_history(cli, desk):
    desk.damage(desk.edit({"plan.txt": "two"}).root)
    answer = cli("-C", desk.path, "log")
    assert answer.code == 0 and len(answer.out.splitlines()) == 2 and "damaged" in answer.out
