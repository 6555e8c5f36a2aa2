from tests.agents.shells import startable_hook
from tests.agents.stand_in import project
from tests.cli.conftest import cli

__all__ = ["cli", "project", "startable_hook"]
