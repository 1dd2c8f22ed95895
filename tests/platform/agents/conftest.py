from contextlib import ExitStack

import pytest

from tests.support.swarm import make_repository, running_swarm, swarm_project


@pytest.fixture(scope="module")
def swarm(tmp_path_factory):
    """One platform for a module, in a git repository. Each test names its agents differently."""
    root = make_repository(tmp_path_factory.mktemp("swarm") / "a project")
    with running_swarm(swarm_project(root, reaper={"max_concurrent": 50})) as api:
        yield api


@pytest.fixture
def start(tmp_path):
    """Starts a platform of the test's own in `tmp_path / "project"`."""
    with ExitStack() as stack:

        def starting(in_git=True, files=None, **config):
            root = make_repository(tmp_path / "project", files) if in_git else tmp_path / "project"
            return stack.enter_context(running_swarm(swarm_project(root, **config)))

        yield starting
