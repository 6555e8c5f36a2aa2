"""The desktop window, and the only package that imports Qt.

`app` starts it and `window` puts its panes together: `timeline`, `detail` and `comparison`. Buttons and menus
call `actions`, which open `dialogs` and post `notices`. Slow work goes through the `Session`, which runs it
on another thread and delivers the result on the GUI thread.
"""
