"""The project's tasks. `nox` alone runs lint and tests; `nox --list` shows the rest."""

import shutil
from pathlib import Path

import nox

nox.options.sessions = ["lint", "tests"]
nox.options.default_venv_backend = "uv|virtualenv"
nox.options.reuse_venv = "yes"

PROJECT = nox.project.load_toml("pyproject.toml")


def install(session, extras, *groups):
    more = nox.project.dependency_groups(PROJECT, *groups)
    session.install("--constraint", "constraints.txt", "--editable", f".[{extras}]", *more)


@nox.session
def lint(session):
    """ruff on all code, strict mypy on the source, and the import rules."""
    install(session, "cluster,test", "lint")
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    session.run("mypy")
    session.run("lint-imports")


@nox.session
def tests(session):
    """The tests that need only Python. Those of worktrees skip without git."""
    install(session, "platform,test")
    session.run("pytest", "--numprocesses=auto", *session.posargs)


@nox.session
def coverage(session):
    """Branch coverage of the tests, subprocesses and forked runs included. `-- PATHS` takes only those tests."""
    install(session, "platform,test", "coverage")
    data = Path(session.create_tmp()).resolve() / "data"
    shutil.rmtree(data, ignore_errors=True)
    data.mkdir()
    options = {"config_file": str(Path("pyproject.toml").resolve()), "data_file": str(data / ".coverage")}
    site = session.run("python", "-c", "import site; print(site.getsitepackages()[0])", silent=True)
    hook = Path(site.strip()) / "measure_coverage.pth"
    script = str(Path("tests/support/coverage_hook.py").resolve())
    hook.write_text(f"import runpy; runpy.run_path({script!r})['start'](**{options!r})\n")
    try:
        session.run("pytest", *(session.posargs or ["--numprocesses=auto"]))
    finally:
        hook.unlink()
    env = {"COVERAGE_FILE": options["data_file"]}
    session.run("coverage", "combine", "--quiet", env=env)
    session.run("coverage", "report", env=env)


@nox.session
def sdk(session):
    """The SDK's tests, without the platform's libraries."""
    install(session, "mcp,graph,sigma,test")
    session.run("pytest", "--numprocesses=auto", "tests/sdk", "tests/library", "strategies", *session.posargs)


@nox.session
def docs(session):
    """Write the strategy catalogue and the command reference."""
    install(session, "platform")
    session.run("python", "-m", "tests.support.generate_docs")


@nox.session
def docs_check(session):
    """Fail if `docs` would change anything."""
    install(session, "platform")
    session.run("python", "-m", "tests.support.generate_docs", "--check")


@nox.session
def bench(session):
    """Every figure beside its peer. `-- --write` updates docs/performance.md, and `-- AREA` takes one area's."""
    install(session, "platform,test", "bench")
    session.run("python", "-m", "tests.benchmarks", *session.posargs)


@nox.session
def soak(session):
    """Ten minutes of mixed clients while the platform's parts are killed at random."""
    install(session, "platform,test")
    session.run("python", "-m", "tests.soak", *session.posargs)


@nox.session(venv_backend="uv")
def constraints(session):
    """Pin the newest versions that fit in constraints.txt."""
    groups = [f"--group={name}" for name in PROJECT["dependency-groups"]]
    plain = ["--universal", "--python-version=3.11", "--no-annotate", "--no-header", "--quiet", "--upgrade"]
    session.run(
        "uv",
        "pip",
        "compile",
        "pyproject.toml",
        "--all-extras",
        *groups,
        *plain,
        "-o",
        "constraints.txt",
        external=True,
    )
