"""The app's entry in the system's menu, for an installation that no installer made."""
