"""A result as a page: one HTML file to hand on, and the templates and style sheet that the console shares."""

from fracta_strategies.report.charts import Bucket
from fracta_strategies.report.rendering import render_report, stylesheet, template_environment, write_report
from fracta_strategies.report.views import RunView, ScanView, run_view, scan_view

__all__ = [
    "Bucket",
    "RunView",
    "ScanView",
    "render_report",
    "run_view",
    "scan_view",
    "stylesheet",
    "template_environment",
    "write_report",
]
