"""The folders that a sync service keeps in step with other devices."""

import json
import os
import re
import sys
from pathlib import Path

from timemachine.system.files.drives import other_drives
from timemachine.system.log import record_failure
from timemachine.system.path_case import real_path

_BY_FOLDER_NAME = {
    r"OneDrive( ?-.*)?": "OneDrive",
    r"Dropbox( \(.*\)|-.*)?|.+ Dropbox": "Dropbox",
    r"Mobile Documents|iCloud ?Drive": "iCloud",
    r"Google ?Drive(-.*)?|My Drive|Shared drives": "Google Drive",
    r"Nextcloud\d*": "Nextcloud",
}
_ONEDRIVE_VARIABLES = ("OneDrive", "OneDriveConsumer", "OneDriveCommercial")
_BY_MARKER = {".dropbox.cache": "Dropbox", ".stfolder": "Syncthing"}


def sync_service(folder: Path) -> str | None:
    home = Path(os.path.expanduser("~"))
    icloud = home / "Library/Mobile Documents/com~apple~CloudDocs"
    for place in (folder, *folder.parents):
        for pattern, service in _BY_FOLDER_NAME.items():
            if re.fullmatch(pattern, place.name):
                return service
        for marker, service in _BY_MARKER.items():
            if os.path.exists(place / marker):
                return service
        # macOS can sync these two where they stand.
        if place in (home / "Desktop", home / "Documents") and os.path.islink(icloud / place.name):
            return "iCloud"
    return None


def cloud_folders() -> list[tuple[str, Path]]:
    """The sync services' own folders on this computer, each with the service's name."""
    home = Path(os.path.expanduser("~"))
    found = [("OneDrive", Path(os.environ[name])) for name in _ONEDRIVE_VARIABLES if os.environ.get(name)]
    found += [("Dropbox", each) for each in _dropbox_folders(home)]
    found += [("iCloud", home / "Library/Mobile Documents/com~apple~CloudDocs")]
    drives = (
        [each / "My Drive" for each in other_drives(Path(home.anchor))] if sys.platform == "win32" else []
    )
    for folder in (*sorted(home.glob("*")), *sorted(home.glob("Library/CloudStorage/*")), *drives):
        if service := next(
            (s for name, s in _BY_FOLDER_NAME.items() if re.fullmatch(name, folder.name)), None
        ):
            # Google Drive takes no files beside "My Drive".
            found.append((service, folder / "My Drive" if os.path.isdir(folder / "My Drive") else folder))
    usable = {real_path(folder): service for service, folder in found if os.path.isdir(folder)}
    return [(service, folder) for folder, service in usable.items()]


def _dropbox_folders(home: Path) -> list[Path]:
    """Dropbox says where its folders are, since they can be moved."""
    found = []
    for settings in (home / ".dropbox", home / "AppData/Local/Dropbox", home / "AppData/Roaming/Dropbox"):
        if os.path.isfile(file := settings / "info.json"):
            try:
                found += [Path(account["path"]) for account in json.loads(file.read_bytes()).values()]
            except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
                record_failure(f"{file} could not be read", error)
    return found
