"""The right-click entry in the Finder, as an Automator service that runs one shell command."""

import plistlib
import shlex
import shutil
from pathlib import Path
from uuid import NAMESPACE_OID, uuid5
from xml.parsers.expat import ExpatError

from timemachine.system import durable


class Finder:
    """A workflow among the user's services."""

    def __init__(self) -> None:
        self.path = Path.home() / "Library/Services/Show earlier versions.workflow"

    def write(self, label: str, command: list[str]) -> None:
        service = {
            "NSMenuItem": {"default": label},
            "NSMessage": "runWorkflowAsService",
            "NSRequiredContext": {"NSApplicationIdentifier": "com.apple.finder"},
            "NSSendFileTypes": ["public.item"],
        }
        contents = self.path / "Contents"
        contents.mkdir(parents=True, exist_ok=True)
        durable.write_atomically(contents / "document.wflow", plistlib.dumps(_workflow(command)))
        durable.write_atomically(contents / "Info.plist", plistlib.dumps({"NSServices": [service]}))

    def runs(self, command: list[str]) -> bool:
        try:
            return bool(
                plistlib.loads((self.path / "Contents/document.wflow").read_bytes()) == _workflow(command)
            )
        except (FileNotFoundError, ValueError, ExpatError):  # a garbled one runs nothing
            return False

    def remove(self) -> None:
        if self.path.exists():
            shutil.rmtree(self.path)


def _workflow(command: list[str]) -> dict[str, object]:
    strings = {"Container": "List", "Types": ["com.apple.cocoa.string"]}
    action = {
        "AMAccepts": strings | {"Optional": True},
        "AMProvides": strings,
        "ActionBundlePath": "/System/Library/Automator/Run Shell Script.action",
        "ActionName": "Run Shell Script",
        "ActionParameters": {
            # In the background, or the service would be shown as running until the app quits.
            "COMMAND_STRING": f'{shlex.join(command)} "$1" >/dev/null 2>&1 &',
            "inputMethod": 1,  # as arguments
            "shell": "/bin/sh",
        },
        "BundleIdentifier": "com.apple.RunShellScript",
        "Class Name": "RunShellScriptAction",
        **{key: str(uuid5(NAMESPACE_OID, key)).upper() for key in ("UUID", "InputUUID", "OutputUUID")},
    }
    return {
        "AMDocumentVersion": "2",
        "actions": [{"action": action}],
        "connectors": {},
        "workflowMetaData": {
            "serviceApplicationBundleID": "com.apple.finder",
            "serviceInputTypeIdentifier": "com.apple.Automator.fileSystemObject",
            "serviceOutputTypeIdentifier": "com.apple.Automator.nothing",
            "serviceProcessesInput": 0,
            "workflowTypeIdentifier": "com.apple.Automator.servicesMenu",
        },
    }
