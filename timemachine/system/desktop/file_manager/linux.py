"""The right-click entry in Dolphin, Nautilus, Nemo and Thunar, which each have a format of their own."""

import os
import shlex
import stat
from pathlib import Path
from xml.etree import ElementTree

from timemachine.errors import StorageFailed
from timemachine.system import durable
from timemachine.system.desktop.desktop_entry import config_home, data_home, escaped, exec_line
from timemachine.system.display import printable
from timemachine.system.language import _
from timemachine.system.processes.frozen import COMMAND

_ID = "timemachine-show-versions"
_THUNAR_KINDS = ("directories", "audio-files", "image-files", "other-files", "text-files", "video-files")


def _store(path: Path, content: bytes, mode: int) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    durable.write_atomically(path, content)
    path.chmod(mode)


def _store_lines(path: Path, *lines: str, mode: int) -> None:
    _store(path, os.fsencode("\n".join(lines) + "\n"), mode)


def _holds(path: Path, text: str) -> bool:
    return path.is_file() and os.fsencode(text) in path.read_bytes()


class Dolphin:
    """A service menu, which Dolphin only runs if it is executable."""

    def __init__(self) -> None:
        self.path = data_home() / f"kio/servicemenus/{_ID}.desktop"

    def write(self, label: str, command: list[str]) -> None:
        _store_lines(
            self.path,
            "[Desktop Entry]",
            "Type=Service",
            "MimeType=application/octet-stream;inode/directory;",
            "Actions=versions;",
            "X-KDE-Priority=TopLevel",
            "X-KDE-Protocol=file",
            "X-KDE-RequiredNumberOfUrls=1",
            "",
            "[Desktop Action versions]",
            f"Name={escaped(label)}",
            f"Icon={COMMAND}",
            f"{exec_line(command)} %f",
            mode=0o755,
        )

    def runs(self, command: list[str]) -> bool:
        return _holds(self.path, exec_line(command))

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)


class Nemo:
    """An action file."""

    def __init__(self) -> None:
        self.path = data_home() / f"nemo/actions/{_ID}.nemo_action"

    def write(self, label: str, command: list[str]) -> None:
        _store_lines(
            self.path,
            "[Nemo Action]",
            f"Name={escaped(label)}",
            f"Icon-Name={COMMAND}",
            f"{exec_line(command)} %F",
            "Selection=s",
            "Extensions=any;",
            mode=0o644,
        )

    def runs(self, command: list[str]) -> bool:
        return _holds(self.path, exec_line(command))

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)


class Nautilus:
    """A script. Its name is its label, which depends on the language, so a comment marks it as ours."""

    def __init__(self) -> None:
        self.folder = data_home() / "nautilus/scripts"

    def write(self, label: str, command: list[str]) -> None:
        self.remove()
        path = self.folder / label
        _store_lines(
            path.with_name(f"{label} (Folder Time Machine)") if os.path.lexists(path) else path,
            "#!/bin/sh",
            f"# {_ID}",
            # Not the arguments, from which Nautilus 43 drops “% ”.
            """first=$(printf '%s\\n' "$NAUTILUS_SCRIPT_SELECTED_FILE_PATHS" | head -n 1)""",
            f'exec {shlex.join(command)} "${{first:-${{1:-$PWD}}}}"',
            mode=0o755,
        )

    def runs(self, command: list[str]) -> bool:
        return any(_holds(script, shlex.join(command)) for script in self._ours())

    def remove(self) -> None:
        for script in self._ours():
            script.unlink()

    def _ours(self) -> list[Path]:
        return [each for each in self.folder.glob("*") if _holds(each, f"#!/bin/sh\n# {_ID}\n")]


class Thunar:
    """One action in the file that also holds the user's own."""

    def __init__(self) -> None:
        self.path = (config_home() / "Thunar/uca.xml").resolve()

    def write(self, label: str, command: list[str]) -> None:
        # Once the user has a file, Thunar no longer reads the system's, so its actions are taken over.
        actions = self._read(self.path if self.path.exists() else _system_actions())
        self._take_out(actions)
        action = ElementTree.SubElement(actions, "action")
        fields = {
            "icon": COMMAND,
            "name": label,
            "unique-id": _ID,
            "command": _line(command),
            "patterns": "*",
        }
        for tag, text in (fields | {"range": "1-1"} | dict.fromkeys(_THUNAR_KINDS, "")).items():
            ElementTree.SubElement(action, tag).text = text
        self._save(actions)

    def runs(self, command: list[str]) -> bool:
        if not _holds(self.path, _ID):
            return False
        return any(each.findtext("command") == _line(command) for each in self._read(self.path))

    def remove(self) -> None:
        if _holds(self.path, _ID):
            actions = self._read(self.path)
            self._take_out(actions)
            self._save(actions)

    def _read(self, path: Path | None) -> ElementTree.Element:
        if path is None or not path.stat().st_size:
            return ElementTree.Element("actions")
        try:
            parser = ElementTree.XMLParser(target=ElementTree.TreeBuilder(insert_comments=True))
            return ElementTree.parse(path, parser).getroot()
        except ElementTree.ParseError as error:
            message = _(
                "Thunar’s menu is as it was, because {path} cannot be read ({cause}). Mend that file first."
            )
            raise StorageFailed(message.format(path=printable(str(path)), cause=error)) from error

    def _take_out(self, actions: ElementTree.Element) -> None:
        actions[:] = [each for each in actions if each.findtext("unique-id") != _ID]

    def _save(self, actions: ElementTree.Element) -> None:
        mode = stat.S_IMODE(self.path.stat().st_mode) if self.path.exists() else 0o600
        ElementTree.indent(actions, "\t")
        _store(self.path, ElementTree.tostring(actions, "UTF-8", xml_declaration=True) + b"\n", mode)


def _line(command: list[str]) -> str:
    return shlex.join(command).replace("%", "%%") + " %f"


def _system_actions() -> Path | None:
    folders = (os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(":")
    candidates = (Path(each, "Thunar/uca.xml") for each in folders if os.path.isabs(each))
    return next(filter(Path.is_file, candidates), None)
