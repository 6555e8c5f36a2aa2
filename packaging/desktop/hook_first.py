"""An agent's hook is answered before PyInstaller's own start-up, which loads Qt: it runs before each of its tools."""

import sys

if sys.argv[1:2] == ["hook"]:
    from timemachine.__main__ import main
    from timemachine.system.processes import frozen

    frozen.restore_environment(sys.environment_at_start)
    frozen.keep_libraries_private(sys._MEIPASS)
    main()
