"""“Show earlier versions” in the right-click menu of the system's file managers. `menu` is the way in."""
