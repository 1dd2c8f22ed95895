import tempfile

import pytest

from fracta_strategies.cli.app import main
from tests.support.commands import command_line


@pytest.fixture
def cli(capfd, monkeypatch):
    """Runs a `fracta-strategies` command in this process."""
    monkeypatch.delenv("FRACTA_STRATEGIES", raising=False)
    return command_line(main, capfd)


@pytest.fixture
def temp_folder(tmp_path_factory, monkeypatch):
    """Where scratch files go during this test, for child processes too."""
    folder = tmp_path_factory.mktemp("temp")
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder
