"""Comparing any two files, with no protected folder."""


def test_two_files_are_compared_each_by_its_own_name(cli, tmp_path):
    (tmp_path / "old.tsv").write_text("name\tsum\nAda\t1,5\n")
    (tmp_path / "new.csv").write_text('name,sum\nAda,"2,5"\n')
    content = cli("compare", tmp_path / "old.tsv", tmp_path / "new.csv", "--json").json["content"]
    assert (content["kind"], content["removed"], content["added"]) == ("table", ["1,5"], ["2,5"])
    assert "{+2,5+}" in cli("compare", tmp_path / "old.tsv", tmp_path / "new.csv").out


def test_a_file_compared_with_itself_is_unchanged(cli, tmp_path):
    (tmp_path / "a.txt").write_text("one two")
    assert cli("compare", tmp_path / "a.txt", tmp_path / "a.txt").out.strip() == "Contents unchanged"


def test_what_is_no_file_is_named(cli, tmp_path):
    (tmp_path / "a.txt").write_text("one")
    for other, kind in ((tmp_path / "gone.txt", "not-found"), (tmp_path, "bad-input")):
        answer = cli("compare", tmp_path / "a.txt", other, "--json")
        assert (answer.code, answer.json["error"]["kind"]) == (1, kind)
        assert other.name in answer.err
