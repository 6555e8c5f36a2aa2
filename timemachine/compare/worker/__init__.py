"""The process in which files are read and compared, with limits on time and memory, and the app's link to it."""
