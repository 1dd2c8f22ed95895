"""Executes a scan, confined like any run. The reply has each run's verdict, and the session keeps the rest."""

import json
import time
from pathlib import Path
from typing import Any

from fracta_platform.runner.data_dirs import is_inside, real_folders
from fracta_platform.runner.gateway_requests import GatewayRequests
from fracta_platform.runner.inputs import Inputs
from fracta_platform.runner.link import Link
from fracta_platform.runner.results import MAX_STORED_BYTES, compact, outcome_of
from fracta_platform.runner.sandbox.state import Sandbox
from fracta_platform.runner.task import cache_folder
from fracta_platform.runner.task_messages import SCAN_RULES, DataTask, RunOutcome
from fracta_strategies import RunResult
from fracta_strategies.errors import FractaError, UsageError
from fracta_strategies.host import (
    LOG_TYPES,
    SIGMA_HUNT,
    Environment,
    FileSource,
    Roots,
    ScanJob,
    ScanResult,
    Skipped,
    calls_without_sources,
    clip,
    failed,
    hidden_logs,
    read_rules,
    run_scan,
    scan,
    write_log_types,
)

MAX_LISTED_FILES = 20
MAX_ERROR_CHARACTERS = 400

_NEXT = "For more, call strategy_result(session_id, path) with the path of a run, or with files or skipped."


def execute_scan(task: DataTask, scratch: Path, link: Link, sandbox: Sandbox) -> RunOutcome:
    began, max_bytes = time.perf_counter(), task.limits.max_result_bytes
    try:
        scanned, read_bytes = _scan(task, scratch, link, sandbox)
    except FractaError as error:
        return outcome_of(failed(error, "staging", audience="tool"), task.session_id, max_bytes)
    found = scanned.to_dict()
    receipt = {"partial": found.pop("partial"), "sandbox": sandbox.name}
    status, warnings = found.pop("status"), found.pop("warnings")
    brief = RunResult(result=_brief(found), receipt=receipt, warnings=warnings)
    outcome = outcome_of(brief, task.session_id, max_bytes - len(_NEXT) - len(',"next":""'))
    text = json.dumps({"status": status, "result": found, "receipt": receipt, "warnings": warnings}, ensure_ascii=False)
    full = compact(json.loads(text.encode(errors="replace")))  # Half a surrogate pair becomes "?".
    is_kept = len(full) <= MAX_STORED_BYTES
    outcome.full_result = full if is_kept else None
    outcome.answer["next"] = _NEXT if is_kept else "The full result is too large to keep. Scan fewer files."
    rows = sum(file["rows"] for file in scanned.files)
    outcome.metrics["receipt"]["tables"] = {"evidence": {"rows": rows, "bytes": read_bytes}}
    outcome.seconds = time.perf_counter() - began
    return outcome


def _scan(task: DataTask, scratch: Path, link: Link, sandbox: Sandbox) -> tuple[ScanResult, int]:
    """Also gives the size of the files that fed a strategy."""
    inputs, library = Inputs(GatewayRequests(task, link), sandbox), Roots(library=True)
    plans = inputs.located({name: table.plan for name, table in task.inputs.items()})
    sources = {name: FileSource(plan.location, plan.files) for name, plan in plans.items()}
    rule_files = {}
    if rules := sources.pop(SCAN_RULES, None):
        if SIGMA_HUNT not in task.scan.strategies:
            why = task.scan.left_out.get(SIGMA_HUNT, "The project does not use the shipped one.")
            raise UsageError(f"Rules need {SIGMA_HUNT}. {why}", code="unknown_strategy")
        # Before the seal, which closes the cache.
        rule_files[rules.location] = read_rules(
            SCAN_RULES, rules.location, list(map(Path, rules.files)), cache_folder()
        )
    allowed = real_folders(task.data_dirs)
    found = (each for source in sources.values() for each in hidden_logs(source.location))
    hidden = {each.name: each for each in found if is_inside(each.name, allowed, sandbox.private)}
    inputs.seal(plans)
    write_log_types(task.log_type_files, scratch / LOG_TYPES)
    (scratch / "data").mkdir()
    environment = Environment(
        prepare=calls_without_sources(library),
        now=task.now,
        memory_limit=task.limits.memory_limit,
        log_type_folders=(scratch / LOG_TYPES,),
        rule_files=rule_files,
        audience="tool",
        scratch=scratch / "data",
    )
    strategies = [each for each in scan(library) if each.name in task.scan.strategies]
    job = ScanJob(list(sources.values()), strategies, rules, year=task.params.get("year"), skipped=[*hidden.values()])
    result = run_scan(job, environment)
    result.skipped += [Skipped("strategy", name, "not_allowed", why) for name, why in task.scan.left_out.items()]
    fed = {path for tables in result.inputs.values() for paths in tables.values() for path in paths}
    return result, sum(Path(path).stat().st_size for path in fed)


def _brief(found: dict[str, Any]) -> dict[str, Any]:
    runs = []
    for position, run in enumerate(found["runs"]):
        if "error" in run:
            about = {"error": clip(run["error"], MAX_ERROR_CHARACTERS), "path": f"runs.{position}"}
        else:
            about = {key: run["result"][key] for key in ("verdict", "severity", "summary") if run["result"].get(key)}
            if "included_in" in run:
                about = {"verdict": about["verdict"], "included_in": run["included_in"]}
            about["path"] = f"runs.{position}.result"
        runs.append({"strategy": run["strategy"], **about})
    files = [{key: value for key, value in file.items() if key != "strategies"} for file in found["files"]]
    lists = {"files": files[:MAX_LISTED_FILES], "skipped": found["skipped"][:MAX_LISTED_FILES]}
    totals = {f"{name}_total": len(found[name]) for name in lists}
    return {**found, "runs": runs, **lists, **totals}
