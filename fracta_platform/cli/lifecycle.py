"""`fracta init`, `up`, `down`, `status`, `controlplane`, `service` and `doctor`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from fracta_platform.cli.client import refuse_agents
from fracta_platform.cli.options import JsonFlag, configured_project, current_project, given
from fracta_platform.cli.output import print_json, print_rows, print_text, print_warning
from fracta_platform.supervisor.control import bring_down, ensure_up, status_of
from fracta_platform.supervisor.parts import run_part
from fracta_platform.supervisor.scaffold import initialise

aliases = typer.Typer(help="Other names for up, down and status.", no_args_is_help=True)


def init() -> None:
    """Write a commented fracta.yaml and a strategies folder here. Nothing is overwritten."""
    made = initialise(given.root or Path(), given.config)
    print_text(f"Made {' and '.join(map(str, made))}." if made else "This is a project already. Nothing was changed.")
    print_text("Next: fracta up")


@aliases.command("start")
def up(
    foreground: Annotated[bool, typer.Option("--foreground", help="Run in the foreground, until Ctrl-C.")] = False,
) -> None:
    """Start the control plane, the gateway, the runner and the graph, and return when they are ready."""
    project = configured_project()
    if foreground:
        run_part("supervisor", project)
        return
    started = ensure_up(project)
    report = status_of(project)
    print_text(f"fracta is up{'' if started else ' already'}. The gateway is at {report.get('mcp_url')}")
    _print_warnings(report)
    if started:
        print_text("To give an agent its tools: claude mcp add fracta -- fracta serve")


@aliases.command("stop")
def down() -> None:
    """Stop the platform. Running agents continue, and the next `up` picks them up."""
    refuse_agents("down")
    project = current_project()
    print_text("fracta is down." if bring_down(project) else f"fracta is not running in {project.root}.")


@aliases.command()
def status(as_json: JsonFlag = False) -> None:
    """Show each part. Exits with 1 unless all are ready."""
    report = status_of(current_project())
    if as_json:
        print_json(report)
    else:
        idle = f"fracta is not running in {report['root']}. Start it with `fracta up`."
        print_rows(report["parts"], ["name", "state", "pid", "restarts", "address"], False, empty=idle)
        _print_warnings(report)
    raise typer.Exit(0 if report["ready"] else 1)


def service(part: Literal["gateway", "control-plane", "runner", "worker"]) -> None:
    """Run one part in the foreground, as a container does."""
    run_part(part, configured_project())


def doctor(as_json: JsonFlag = False) -> None:
    """Check the configuration, disks, ports, stores, servers, git and agent CLIs. Exits with 1 on an error."""
    from fracta_platform.supervisor.doctor import run_checks

    findings = []
    for finding in run_checks(current_project()):
        findings.append(finding)
        if not as_json:
            print_text(f"{finding.status:<8} {finding.check}: {finding.detail}".replace("\n", "\n" + " " * 9))
    if as_json:
        print_json([asdict(finding) for finding in findings])
    raise typer.Exit(1 if any(finding.status == "error" for finding in findings) else 0)


def _print_warnings(report: dict[str, Any]) -> None:
    if report.get("disk_error"):
        print_warning(report["disk_error"])
    if report.get("config_changed"):
        print_warning("the configuration has changed since the start. To use it: fracta down && fracta up")
    for part in report["parts"]:
        if part["state"] != "ready":
            print_warning(f"the {part['name']} is {part['state']}: {part['last_error'] or 'starting'} ({part['log']})")
