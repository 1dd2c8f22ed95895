"""Running either command line in the test's own process."""

import json
from typing import NamedTuple

import pytest


class Printed(NamedTuple):
    code: int
    out: str
    err: str

    def json(self):
        return json.loads(self.out)


class PrintedOnSuccess(Printed):
    """For commands that print JSON only when they succeed."""

    def json(self):
        assert self.code == 0, self.err
        return super().json()


def command_line(main, capture, *options, printed=Printed):
    """A function that calls `main` with `options` and its own arguments. `capture` is `capsys` or `capfd`."""

    def run(*arguments):
        capture.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main([str(word) for word in (*options, *arguments)])
        return printed(stopped.value.code or 0, *capture.readouterr())

    return run
