"""Renders the templates. Every value is escaped, and a report can load nothing and run no script."""

import base64
import hashlib
from functools import cache
from importlib.resources import files
from pathlib import Path

from jinja2 import BaseLoader, ChoiceLoader, Environment, PackageLoader, StrictUndefined

from fracta_strategies.errors import UsageError
from fracta_strategies.report.values import duration, scalar, tone
from fracta_strategies.report.views import RunView, ScanView
from fracta_strategies.util.output_files import replacing
from fracta_strategies.util.terminal import visible
from fracta_strategies.util.text import counted, listing

_PACKAGE = "fracta_strategies.report"


@cache
def stylesheet() -> str:
    """The style sheet, which a report holds and the console serves."""
    return files(_PACKAGE).joinpath("static/fracta.css").read_text(encoding="utf-8")


def template_environment(*loaders: BaseLoader) -> Environment:
    """An environment with the shared templates and filters, and the templates of `loaders`."""
    environment = Environment(
        loader=ChoiceLoader([*loaders, PackageLoader(_PACKAGE)]),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_finalize,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        counted=counted, duration=duration, listing=listing, number="{:,}".format, scalar=scalar, tone=tone
    )
    return environment


def render_report(view: RunView | ScanView) -> str:
    """A complete HTML document."""
    digest = base64.b64encode(hashlib.sha256(stylesheet().encode()).digest()).decode()
    return _report_environment().get_template("report.html").render(view=view, css=stylesheet(), css_sha256=digest)


def write_report(path: Path, view: RunView | ScanView) -> None:
    page = render_report(view)
    try:
        with replacing(path) as draft:
            draft.write_text(page, encoding="utf-8")
    except OSError as error:
        raise UsageError(f"Cannot write the report to {path}: {error.strerror}.") from error


@cache
def _report_environment() -> Environment:
    return template_environment()


def _finalize(value: object) -> object:
    """Plain text only: a macro's output is `Markup`, and its values have been here already."""
    return visible(value.replace("\r\n", "\n"), lines=True, tabs=True) if type(value) is str else value
