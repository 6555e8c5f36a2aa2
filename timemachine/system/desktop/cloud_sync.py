"""Whether a folder is kept in step with other devices, where a restore will then show too."""

import os
import re
from pathlib import Path

_BY_FOLDER_NAME = {
    r"OneDrive( ?-.*)?": "OneDrive",
    r"Dropbox( \(.*\)|-.*)?|.+ Dropbox": "Dropbox",
    r"Mobile Documents|iCloud ?Drive": "iCloud",
    r"Google ?Drive(-.*)?|My Drive|Shared drives": "Google Drive",
    r"Nextcloud\d*": "Nextcloud",
}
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
