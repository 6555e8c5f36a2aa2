import json
from dataclasses import dataclass

import pytest

from timemachine.cli.main import run


@dataclass
class Answer:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    def call(*arguments):
        code = run([str(argument) for argument in arguments], open_window=pytest.fail)
        return Answer(code, *capsys.readouterr())

    return call


@pytest.fixture
def tm(cli, desk):
    """Runs a command on the desk's folder, expects success, and gives its JSON."""

    def call(*arguments):
        answer = cli("-C", desk.path, *arguments, "--json")
        assert answer.code == 0, answer.err
        return answer.json

    return call
