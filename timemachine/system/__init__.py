"""What the app needs from the operating system: files, locks, processes, the desktop, the clock and the language.

Nothing here knows of snapshots or histories.
"""
