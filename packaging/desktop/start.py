"""Where a desktop build starts the app."""

import sys

from timemachine.__main__ import main
from timemachine.system.processes import frozen

frozen.restore_environment(sys.environment_at_start)
frozen.keep_libraries_private(sys._MEIPASS)
main()
