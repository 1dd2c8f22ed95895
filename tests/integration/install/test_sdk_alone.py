"""The SDK with no extras, installed as a user would, and run outside the checkout."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[3]


def uv(*arguments):
    subprocess.run([shutil.which("uv") or pytest.skip("uv is not on PATH"), "--quiet", *arguments], check=True)


def wheel_in(folder):
    uv("build", "--out-dir", folder, REPOSITORY)  # by way of the sdist, which must therefore hold the library too
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module", params=["wheel", "git"])
def installed(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    source = wheel_in(folder) if request.param == "wheel" else f"git+{REPOSITORY.as_uri()}"
    uv("venv", "--python", sys.executable, folder / "venv")
    uv("pip", "install", "--python", folder / "venv", "--constraints", REPOSITORY / "constraints.txt", source)

    def run(program, *arguments):
        command = [folder / "venv/bin" / program, *arguments]
        return subprocess.run(command, cwd=folder, env={}, capture_output=True, text=True)

    return run


def test_a_shipped_strategy_runs_on_its_sample(installed):
    done = installed("python", "-m", "fracta_strategies", "run", "beacon-hunt")
    assert done.returncode == 0, done.stderr
    assert "median_interval_s" in done.stdout


def test_the_whole_library_is_there_and_sound(installed):
    listed = json.loads(installed("fracta-strategies", "list", "--json").stdout)
    assert len(listed["strategies"]) == len(list(REPOSITORY.glob("strategies/security/*/*/contract.yaml")))
    assert listed["problems"] == []


def test_a_real_log_gives_its_known_answer(installed, data):
    done = installed(
        "fracta-strategies", "run", "login-brute-force", "--table", f"logins={data}/auth/sshd_logins.csv", "--json"
    )
    sources = json.loads(done.stdout)["result"]["sources"]
    assert [(source["src_ip"], source["failures"]) for source in sources[:2]] == [
        ("24.151.103.17", 157),
        ("49.4.143.105", 120),
    ]


@pytest.mark.parametrize(
    ("command", "extra"),
    [
        (["fracta", "up"], "platform"),
        (["fracta-strategies", "run", "blast-radius", "-p", "start=a", "--graph", "g"], "graph"),
    ],
)
def test_what_needs_an_extra_names_it(installed, command, extra):
    done = installed(*command)
    assert done.returncode != 0
    assert f"fracta-strategies[{extra}]" in done.stderr
    assert "Traceback" not in done.stderr


def test_scan_finds_the_example_incident_and_writes_a_report(installed, tmp_path):
    report = tmp_path / "scan.html"
    done = installed("fracta-strategies", "scan", REPOSITORY / "examples/incident/logs", "--report", report)
    assert done.returncode == 0, done.stderr
    assert "203.0.113.66" in done.stdout
    assert "203.0.113.66" in report.read_text()
