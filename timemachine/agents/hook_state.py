"""What the hooks of one session have seen to since its last prompt, so that most calls need look no further."""

import json
import os

from timemachine.history.runs.markers import RunMarkers


class Notes:
    def __init__(self, markers: RunMarkers) -> None:
        self._file = markers.notes
        try:
            stored = json.loads(self._file.read_bytes())
        except (FileNotFoundError, ValueError):  # a power cut may empty it; the history has what matters
            stored = {}
        self.places: list[str] = stored.get("places", [])  # as the calls named them
        self.protected: list[str] = stored.get("protected", [])  # all such folders
        self.saved: list[str] = stored.get("saved", [])  # those that were saved first, or could not be
        self.saving: str | None = stored.get("saving")  # still set if the hook was killed meanwhile

    def covers(self, place: str) -> bool:
        holders = [
            each for each in self.protected if os.path.join(place, "").startswith(os.path.join(each, ""))
        ]
        return place in self.places or max(holders, key=len, default=None) in self.saved

    def store(self) -> None:
        """Whole or not at all, but not flushed: no session outlives a power cut."""
        from timemachine.system.files import replace

        fields = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        temporary = self._file.with_suffix(".tmp")
        temporary.write_text(json.dumps(fields), encoding="ascii")
        replace(temporary, self._file)
