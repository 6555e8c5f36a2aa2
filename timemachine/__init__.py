"""Folder Time Machine. These names are the Python API, and are kept for good; every module below is internal."""

TYPE_CHECKING = False  # not from `typing`: every command imports this file, and a hook must start at once
if TYPE_CHECKING:
    from timemachine.api import Change, Folder, Restored, Snapshot, open_folder, protect
    from timemachine.errors import TimeMachineError
else:

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from timemachine import api

        return getattr(api, name)

    def __dir__():
        return __all__


__all__ = ["Change", "Folder", "Restored", "Snapshot", "TimeMachineError", "open_folder", "protect"]
