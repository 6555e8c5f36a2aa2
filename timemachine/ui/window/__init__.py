"""The main window and its parts: the workspace, sidebar, menus, welcome screen and guide."""
