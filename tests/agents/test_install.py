import json
import os
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.agents.shells import install_desktop_build, needs_scripts
from tests.agents.stand_in import CHANGES, Agent, changes_of_runs, make_changes
from tests.support import posix_only, write
from timemachine.agents import json_edit
from timemachine.agents.hook_call import NAMES
from timemachine.agents.install import Connection, connection, set_connected, settings_file

THEIRS = """{
\t"model": "größer",   "list": [1.50, 2e3],
\t"hooks": {
\t\t"Stop": [
\t\t\t{
\t\t\t\t"hooks": [
\t\t\t\t\t{
\t\t\t\t\t\t"command": "say done && timemachine hook claude"
\t\t\t\t\t}
\t\t\t\t]
\t\t\t}
\t\t]
\t},
\t"last": {}
}"""


def put(agent, content):
    write("/", {settings_file(agent): content})
    return settings_file(agent)


def commands(agent, event):
    entries = json.loads(settings_file(agent).read_bytes())["hooks"][event]
    return [hook["command"] for entry in entries for hook in entry.get("hooks", [entry])]


@pytest.mark.parametrize("agent", NAMES)
def test_connecting_and_removing_can_be_repeated(agent, cli, private_home):
    assert not cli("connect", agent, "--remove", "--json").json["changed"]
    assert not settings_file(agent).exists()
    assert [cli("connect", agent, "--json").json["changed"] for _ in range(2)] == [True, False]
    assert (connection(agent), settings_file(agent).is_relative_to(private_home)) == ("connected", True)
    assert [cli("connect", agent, "--remove", "--json").json["changed"] for _ in range(2)] == [True, False]
    assert connection(agent) is Connection.NONE


@pytest.mark.parametrize(
    "text", [THEIRS, "\ufeff" + THEIRS.replace("\n", "\r\n"), '{"a":1}', '{\n  "a": [1]\n}\n']
)
def test_everything_else_stays_byte_for_byte(text):
    file = put("claude", text)
    set_connected("claude", True)
    assert len(commands("claude", "PreToolUse")) == 1
    set_connected("claude", False)
    assert file.read_bytes() == text.encode()


@pytest.mark.parametrize(
    "content",
    [
        "{oops",
        "// a note\n{}",
        "[]",
        '{"hooks": []}',
        '{"hooks": {"Stop": 1}}',
        '{"a": 1, "a": 2}',
        b"\xff\xfe",
    ],
)
def test_a_file_that_cannot_be_parsed_is_refused_and_left(content, cli):
    for agent in ("claude", "opencode"):
        file = put(agent, content)
        before = file.read_bytes()
        for flags in ((), ("--remove",)):
            answer = cli("connect", agent, *flags)
            assert (answer.code, str(file) in answer.err, file.read_bytes()) == (1, True, before)


@posix_only
def test_a_linked_settings_file_stays_linked_and_keeps_its_permissions(tmp_path):
    (real := tmp_path / "mine.json").write_text("{}")
    real.chmod(0o640)
    settings_file("claude").parent.mkdir()
    settings_file("claude").symlink_to(real)
    set_connected("claude", True)
    assert ("hooks" in real.read_text(), real.stat().st_mode & 0o777) == (True, 0o640)
    assert os.listdir(tmp_path) == ["mine.json"]


@needs_scripts
def test_a_desktop_build_replaces_the_hook_of_another_installation(monkeypatch, tmp_path):
    set_connected("claude", True)
    settings = json.loads(settings_file("claude").read_text())
    settings["hooks"]["Stop"][0]["hooks"].append({"type": "command", "command": "mine"})
    put("claude", json.dumps(settings))
    program = install_desktop_build(monkeypatch, tmp_path / "Folder Time Machine.app")
    monkeypatch.delenv("TIMEMACHINE_HOME")
    assert connection("claude") is Connection.OUTDATED
    set_connected("claude", True)
    assert commands("claude", "Stop") == ["mine", f"'{program}' hook claude"]


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini", "cursor"])
def test_the_installed_commands_work_from_a_shell_with_none_of_our_variables(agent, project):
    def send(event, data):
        (line,) = commands(agent, event)
        bare = {name: value for name, value in os.environ.items() if name != "TIMEMACHINE_HOME"}
        subprocess.run(
            line, shell=True, input=data, cwd=project.path, env=bare, check=True, capture_output=True
        )

    project.write({"json.py": "raise SystemExit(2)"})  # nothing of the user's may be imported
    set_connected(agent, True)
    stand_in = Agent(project.path, agent, send=send).prompt().about_to_write()
    make_changes(project)
    stand_in.stop()
    assert changes_of_runs(project) == [CHANGES]


OPENCODE = """
import fs from "node:fs";
import plugin from "./plugin.mjs";
const [version, directory] = process.argv.slice(2), call = { tool: "bash", sessionID: "s" };
function work() {
  fs.writeFileSync(`${directory}/src/app.js`, "broken");
  fs.renameSync(`${directory}/notes.txt`, `${directory}/new.txt`);
  fs.writeFileSync(`${directory}/new.txt`, "new");
}
if (version === "1") {
  const hooks = await plugin.server({ directory });
  await hooks["tool.execute.before"](call, { args: {} });
  work();
  await hooks.event({ event: { type: "session.idle", properties: call } });
} else {
  let before;
  async function* subscribe() {
    await before(call);
    work();
    yield { type: "session.execution.succeeded", data: call };
  }
  const hook = (name, handler) => { if (name === "execute.before") before = handler; };
  await plugin.setup({ location: { directory }, tool: { hook }, event: { subscribe } });
}
"""


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
@pytest.mark.parametrize("version", ["1", "2"])
def test_the_opencode_plugin_in_both_forms(version, project, tmp_path):
    set_connected("opencode", True)
    write(tmp_path, {"plugin.mjs": settings_file("opencode").read_bytes(), "opencode.mjs": OPENCODE})
    subprocess.run(["node", tmp_path / "opencode.mjs", version, project.path], check=True)
    assert changes_of_runs(project) == [CHANGES]


TEXTS = st.text('a"\\{},: \n', max_size=4)
VALUES = st.recursive(
    st.integers() | TEXTS, lambda inner: st.dictionaries(TEXTS, inner, max_size=2), max_leaves=3
)


@given(
    st.dictionaries(st.sampled_from("abc"), VALUES), st.none() | VALUES, st.sampled_from([None, 0, 2, "\t"])
)
def test_changing_one_member_changes_no_other(members, value, indent):
    edited = json_edit.with_member(json.dumps(members, indent=indent), "b", value)
    wanted = [(key, each) for key, each in (members | {"b": value}).items() if each is not None]
    assert list(json.loads(edited).items()) == wanted
