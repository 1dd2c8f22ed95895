"""A run's result object, shortened to a size that a model can take. Whatever is cut is named, with its true length."""

import json
from typing import Any

from fracta_platform.runner.errors import RunAbortedError
from fracta_platform.runner.task_messages import RunOutcome
from fracta_strategies import RunResult
from fracta_strategies.host import shorten, size_of

MAX_STORED_BYTES = 32 * 10**6
"""A gateway parses all of a stored result to return a slice of it."""

_IDENTITY_KEYS = ("status", "strategy", "version", "session_id")
_NEVER_CUT = {"receipt": ("partial",), "structured_error": ("category", "retryable", "phase")}
_NOTE_BYTES = 500


def compact(value: object) -> str:
    """In ASCII, so that any store can hold it."""
    return json.dumps(value, separators=(",", ":"))


def outcome_of(result: RunResult, session_id: str, max_bytes: int) -> RunOutcome:
    text = json.dumps({**result.to_dict(), "session_id": session_id}, ensure_ascii=False)
    answer, full = fitted(json.loads(text.encode(errors="replace")), max_bytes)  # Half a surrogate pair becomes "?".
    tables = result.receipt.get("tables", {})
    counts = {name: {key: table.get(key) for key in ("rows", "bytes")} for name, table in tables.items()}
    metrics = {
        "status": result.status,
        "receipt": {"partial": result.partial, "tables": counts},
        "structured_error": {key: (result.structured_error or {}).get(key) for key in ("phase", "retryable")},
    }
    return RunOutcome(answer=answer, full_result=full, metrics=metrics)


def verified(reply: bytes, sandbox: str, max_bytes: int) -> bytes:
    """A strategy can change what its process sends. So the runner checks the size, and names the sandbox itself."""
    try:
        outcome = RunOutcome.model_validate_json(reply)
        changed = _name_sandbox(outcome.answer, sandbox)
        if outcome.full_result and _name_sandbox(full := json.loads(outcome.full_result), sandbox):
            outcome.full_result, changed = compact(full), True
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise RunAbortedError("The run's process sent something that is not a result.", phase="execution") from None
    if size_of(outcome.answer) > 2 * max_bytes:  # With a tiny limit, what is never cut may pass it.
        raise RunAbortedError("The run's process sent a result over strategy.max_result_bytes.", phase="execution")
    return outcome.encoded() if changed else reply


def _name_sandbox(result: dict[str, Any], sandbox: str) -> bool:
    """Whether that changed the result."""
    claimed, result["receipt"]["sandbox"] = result["receipt"].get("sandbox"), sandbox
    return bool(claimed != sandbox)


def fitted(full: dict[str, Any], max_bytes: int) -> tuple[dict[str, Any], str | None]:
    """The answer to send, and the full result as JSON if that differs and is small enough to store."""
    if size_of(full) <= max_bytes:
        return full, None
    text = compact(full)
    kept = len(text) <= MAX_STORED_BYTES
    room = max_bytes - _NOTE_BYTES - size_of({name: full.get(name) for name in _IDENTITY_KEYS})
    result_share = min(size_of(full.get("result")), room // 2)
    rest = _within({name: full[name] for name in full if name not in (*_IDENTITY_KEYS, "result")}, room - result_share)
    lengths: dict[str, int] = {}
    result = shorten(full.get("result"), room - size_of(rest), lengths)

    answer = {name: rest.get(name, value) for name, value in full.items()} | {"result": result}
    for name in _NEVER_CUT.keys() & full.keys():
        answer[name] = answer[name] | {key: full[name][key] for key in _NEVER_CUT[name]}
    if result is not full.get("result"):
        answer |= {"result_truncated": True, **({"result_lengths": lengths} if lengths else {})}
    if others := [name for name, value in rest.items() if value is not full[name]]:
        answer["also_shortened"] = others
    answer["next"] = (
        "Read what was cut with strategy_result(session_id, path)."
        if kept
        else f"The full result has {len(text):,} bytes, and over {MAX_STORED_BYTES:,} are not kept. Narrow the run."
    )
    return answer, text if kept else None


def _within(members: dict[str, Any], room: int) -> dict[str, Any]:
    """Each member gets an equal share of the room that the smaller ones have left."""
    shortened = {}
    for index, name in enumerate(sorted(members, key=lambda name: size_of(members[name]))):
        shortened[name] = shorten(members[name], room // (len(members) - index) - size_of(name) - 2)
        room -= size_of({name: shortened[name]})
    return shortened
