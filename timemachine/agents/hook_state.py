"""The state that the hook keeps on disk between calls, so that most calls need not load the engine."""

import json
import os

from timemachine.history.runs.markers import RunMarkers


class HookState:
    """Which directories and folders the hook has dealt with since an agent session's last prompt."""

    def __init__(self, markers: RunMarkers) -> None:
        self._file = markers.notes
        try:
            stored = json.loads(self._file.read_bytes())
        except (FileNotFoundError, ValueError):  # a power cut may empty it; the history has what matters
            stored = {}
        self.places: list[str] = stored.get("places", [])  # as the calls named them
        self.protected: list[str] = stored.get("protected", [])  # every protected folder
        self.saved: list[str] = stored.get("saved", [])  # those that were saved first, or could not be
        self.saving: str | None = stored.get("saving")  # still set if the hook was killed meanwhile

    def covers(self, place: str) -> bool:
        """Whether an earlier call named this directory, or dealt with the protected folder that holds it."""
        holders = [
            each for each in self.protected if os.path.join(place, "").startswith(os.path.join(each, ""))
        ]
        return place in self.places or max(holders, key=len, default=None) in self.saved

    def store(self) -> None:
        """Writes the state atomically. It is not flushed, because no agent session outlives a power cut."""
        from timemachine.system.files import replace

        fields = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        temporary = self._file.with_suffix(".tmp")
        temporary.write_text(json.dumps(fields), encoding="ascii")
        replace(temporary, self._file)
