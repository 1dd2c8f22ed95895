import os
import subprocess
import sys
from pathlib import Path

from tests.support.projects import clean_environment, platform_sandbox
from tests.support.swarm import git

SCRIPT = Path(__file__).parents[3] / "examples/swarm/walk-through.sh"


def test_the_scripted_agents_investigate_write_a_strategy_hand_over_and_are_merged(tmp_path):
    with platform_sandbox(tmp_path) as ports:
        env = clean_environment(PATH=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}", **ports)
        printed = subprocess.check_output([SCRIPT, "demo"], cwd=tmp_path, env=env, text=True)

    assert "The report on 203.0.113.7 is ready to merge." in printed
    assert "203.0.113.7 failed 40 times" in git(tmp_path / "demo", "show", "HEAD:findings.md")
    assert "admin: success x 1" in git(tmp_path / "demo", "show", "HEAD:report.md")
    assert (tmp_path / "demo/strategies/hunt/address_timeline/tests/one_address.yaml").exists()
