"""The first code that a desktop build runs: PyInstaller's own start-up, which comes next, changes the environment."""

import os
import sys

sys.environment_at_start = dict(os.environ)
