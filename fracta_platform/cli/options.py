"""The options that several commands share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from fracta_platform.cli.output import print_warning
from fracta_platform.config.project import Project, find_project

JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON.")]


@dataclass
class GlobalOptions:
    root: Path | None = None
    config: Path | None = None


given = GlobalOptions()


def current_project() -> Project:
    """The project that `--root` and `--config` name, or the one around the working directory."""
    return find_project(given.root, given.config)


def configured_project() -> Project:
    """`current_project`, once its configuration has been read and its warnings shown."""
    project = current_project()
    for warning in project.warnings:
        print_warning(warning)
    return project
