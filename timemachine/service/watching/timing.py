"""The intervals of watching."""

from msgspec import Struct

SCAN_SHARE = 0.05  # timed scans take at most this share of the time
_UNFELT_SHARE = 0.001


class Timing(Struct, frozen=True):
    """The intervals of watching, in seconds."""

    head_start: float = 0  # for a window that is opening
    quiet: float = 2
    longest_wait: float = 30
    calm: float = 20  # a file that is saved again and again without such a break is held back
    longest_hold: float = 60  # with `longest_wait` and the save itself, under two minutes
    longest_hold_of_large: float = 240  # and this under five
    look_around: float = 2  # how often to ask whether the folder and its rules are still the same
    full_scan: float = 600
    deaf_scan: float = 3  # between scans while there is no watcher
    retry: float = 15  # for a failed save, a file that could not be read, and (doubling) a dead watcher
    asleep: float = 30  # a gap this long means that the computer slept
    check: float = 7 * 24 * 3600  # between checks of the whole history
    ask_about_check: float = 60
    ask_about_space: float = 20
    ask_about_copy: float = 10
    beat: float = 10  # between heartbeats
    stalled: float = 50  # a watcher that gets nowhere for so long is not protecting its folder
    stuck: float = 3  # a job that gets nowhere for so long no longer keeps another folder's waiting
    silent: float = 35  # a watcher that has not heard the heartbeat for so long is deaf
    probe: float = 40  # between looks for changes that went unheard
    probed_up_to: int = 30_000  # files; a larger folder is probed only once there is a reason for doubt
    follow: float = 4  # a folder is followed once it has been gone so long, since programs swap folders
    removal: float = 15  # a drive that is about to be removed is left alone for so long
    apart_from: int = 1000  # so many directories are listened to by another process

    def between_full_scans(self, scan_took: float) -> float:
        """The wait before the next full scan. It only backs the watcher up, so a very large folder waits longer."""
        unfelt = min(scan_took / _UNFELT_SHARE, 3 * self.full_scan)
        return max(self.full_scan, unfelt, scan_took / SCAN_SHARE)


WINDOW_TIMING = Timing(head_start=0.3)
