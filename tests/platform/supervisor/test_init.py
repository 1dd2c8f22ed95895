import re
import subprocess
import sys

from fracta_platform.config.project import load_project
from tests.support.swarm import git


def test_init_writes_a_project_whose_state_git_does_not_see(cli, tmp_path):
    root = tmp_path / "new"
    assert cli("--root", root, "init").code == 0
    project = load_project(root)
    assert (project.warnings, project.config.strategy.gateway_access) == ([], True)
    assert (root / "strategies").is_dir()
    project.sqlite_path.write_text("state")
    git(root, "init", "--quiet")
    assert git(root, "status", "--porcelain") == "?? fracta.yaml"


def test_the_commented_examples_are_good_configuration(cli, tmp_path):
    cli("--root", tmp_path, "init")
    file = tmp_path / "fracta.yaml"
    file.write_text(re.sub(r"(?m)^#(?! \w)", "", file.read_text()))
    project = load_project(tmp_path)
    assert project.warnings == []
    assert (list(project.config.mcp_servers.servers), list(project.config.sources)) == (["files", "siem"], ["sign-ins"])


def test_init_overwrites_nothing(cli, project):
    project.config_path.write_text("not: [yaml")
    assert "Nothing was changed" in cli("init").out
    assert project.config_path.read_text() == "not: [yaml"


def test_without_the_extra_the_command_says_how_to_install_it():
    code = "import sys; sys.modules['sqlalchemy'] = None; from fracta_platform.__main__ import main; main()"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 2
    assert "pip install 'fracta-strategies[platform]'" in done.stderr
