"""All that the templates show of a run, a query or a scan, worked out from its plain result object."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from fracta_strategies.report.answer import Answer, lay_out_answer
from fracta_strategies.report.charts import Bucket, Histogram, Timeline, histogram, timeline
from fracta_strategies.report.layout import MAX_PAGE_BYTES, Layout, Node
from fracta_strategies.report.receipt import ReceiptSummary, summarize_receipt
from fracta_strategies.report.values import Tone, tone

Activity = Mapping[str, Sequence[Bucket]]
"""Events over time, by the name of a table or a file."""

_VERDICT_MEANINGS = {
    "findings": "Something needs a closer look.",
    "clear": "Nothing was found in the rows that were read.",
    "inconclusive": "The data was not enough to judge. This does not mean that nothing happened.",
}


@dataclass(frozen=True)
class RunView:
    kind: ClassVar[str] = "run"
    title: str
    version: str
    answer: Answer
    timeline: Timeline | None
    histograms: list[Histogram]
    receipt: ReceiptSummary
    sample: bool
    warnings: list[str]
    error: str
    error_details: Mapping[str, Any]
    partial_results: Node | None
    partial_results_truncated: bool
    omitted_steps: list[str]
    trace: Mapping[str, Any]
    command: str
    sql: str
    included_in: str
    """In a scan, the strategy that reports its findings too."""

    @property
    def status(self) -> str:
        return "failed" if self.error else "partial" if self.receipt.partial else "complete"

    @property
    def verdict_tone(self) -> Tone:
        return _verdict_tone(self.answer.verdict, self.receipt.partial)

    @property
    def verdict_meaning(self) -> str:
        return self.answer.summary or _VERDICT_MEANINGS.get(self.answer.verdict, "")


@dataclass(frozen=True)
class ScanView:
    kind: ClassVar[str] = "scan"
    title: ClassVar[str] = "Scan"
    verdict: str
    severity: str
    summary: str
    runs: list[RunView]
    files: Node
    file_count: int
    skipped: Node
    skipped_count: int
    histograms: list[Histogram]
    partial: bool
    warnings: list[str]
    other: Node | None
    command: str

    @property
    def failed(self) -> list[str]:
        return [run.title for run in self.runs if run.error]

    @property
    def status(self) -> str:
        return "partial" if self.partial or self.failed else "complete"

    @property
    def verdict_tone(self) -> Tone:
        return _verdict_tone(self.verdict, self.partial)


def run_view(
    run: Mapping[str, Any],
    *,
    command: str = "",
    sql: str = "",
    activity: Activity | None = None,
    room: int = MAX_PAGE_BYTES,
) -> RunView:
    """`run` is what `run --json` or `query --json` prints. `command` repeats it, and `sql` is a query's statement."""
    receipt = run.get("receipt") or {}
    finished_steps = run.get("partial_results")
    return RunView(
        title=run.get("strategy") or ("Query" if sql else "Run"),
        version=run.get("version", ""),
        answer=lay_out_answer(run.get("result"), room),
        timeline=timeline(run.get("result")),
        histograms=_histograms(activity),
        receipt=summarize_receipt(receipt),
        sample=bool(receipt.get("sample")),
        warnings=list(run.get("warnings") or []),
        error=run.get("error") or ("No cause was recorded." if run.get("status") == "error" else ""),
        error_details=run.get("structured_error") or {},
        partial_results=Layout(room).node(finished_steps) if finished_steps else None,
        partial_results_truncated=bool(run.get("partial_results_truncated")),
        omitted_steps=list(run.get("omitted_steps") or []),
        trace=run.get("trace") or {},
        command=command,
        sql=sql,
        included_in=run.get("included_in", ""),
    )


def scan_view(
    scan: Mapping[str, Any],
    *,
    command: str = "",
    run_commands: Mapping[str, str] | None = None,
    activity: Activity | None = None,
) -> ScanView:
    """`scan` is what `scan --json` prints, and its runs keep their order. `run_commands` is by strategy name."""
    rest = {name: value for name, value in scan.items() if name != "status"}
    verdict, severity, summary = (str(rest.pop(name, None) or "") for name in ("verdict", "severity", "summary"))
    files, results, skipped, warnings = (
        rest.pop(name, None) or [] for name in ("files", "runs", "skipped", "warnings")
    )
    partial = rest.pop("partial", False) or (rest.get("receipt") or {}).get("partial")
    room = MAX_PAGE_BYTES // (len(results) + 2)
    commands = run_commands or {}
    runs = [run_view(run, command=commands.get(run.get("strategy"), ""), room=room) for run in results]
    return ScanView(
        verdict=verdict,
        severity=severity,
        summary=summary,
        runs=runs,
        files=Layout(room).node(files),
        file_count=len(files),
        skipped=Layout(room).node(skipped),
        skipped_count=len(skipped),
        histograms=_histograms(activity),
        partial=bool(partial) or any(run.receipt.partial for run in runs),
        warnings=list(warnings),
        other=Layout(room).node(rest) if rest else None,
        command=command,
    )


def _verdict_tone(verdict: str, partial: bool) -> Tone:
    """Partial data never earns the colour of an all-clear."""
    colour = tone(verdict)
    return "warning" if colour == "success" and partial else colour


def _histograms(activity: Activity | None) -> list[Histogram]:
    return [chart for name, buckets in (activity or {}).items() if (chart := histogram(name, buckets))]
