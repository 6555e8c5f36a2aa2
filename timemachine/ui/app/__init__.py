"""The application around the window: starting Qt, a single instance, the tray, the language, and quitting."""
