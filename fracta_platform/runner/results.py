"""A run's result object, made to fit what a model should be sent. Whatever is cut is named, with its true length."""

import json
from typing import Any

from fracta_platform.runner.messages import RunOutcome
from fracta_strategies import RunResult
from fracta_strategies.host import shorten, size_of

MAX_STORED_BYTES = 32 * 10**6
"""A gateway parses a stored result whole to give a slice of it."""

_ALWAYS_WHOLE = ("status", "strategy", "version", "session_id")
_NEVER_CUT = {"receipt": ("partial",), "structured_error": ("category", "retryable", "phase")}
_NOTE_BYTES = 500


def compact(value: object) -> str:
    """In ASCII, so that any store can hold it."""
    return json.dumps(value, separators=(",", ":"))


def outcome_of(result: RunResult, session_id: str, max_bytes: int) -> RunOutcome:
    text = json.dumps({**result.to_dict(), "session_id": session_id}, ensure_ascii=False)
    answer, whole = fitted(json.loads(text.encode(errors="replace")), max_bytes)  # Half a surrogate pair becomes "?".
    tables = result.receipt.get("tables", {})
    counts = {name: {key: table.get(key) for key in ("rows", "bytes")} for name, table in tables.items()}
    metrics = {
        "status": result.status,
        "receipt": {"partial": result.partial, "tables": counts},
        "structured_error": {key: (result.structured_error or {}).get(key) for key in ("phase", "retryable")},
    }
    return RunOutcome(answer=answer, full_result=whole, metrics=metrics)


def fitted(whole: dict[str, Any], max_bytes: int) -> tuple[dict[str, Any], str | None]:
    """The answer to send, and the whole as JSON where that differs and can be kept."""
    if size_of(whole) <= max_bytes:
        return whole, None
    text = compact(whole)
    kept = len(text) <= MAX_STORED_BYTES
    room = max_bytes - _NOTE_BYTES - size_of({name: whole.get(name) for name in _ALWAYS_WHOLE})
    result_share = min(size_of(whole.get("result")), room // 2)
    rest = _within({name: whole[name] for name in whole if name not in (*_ALWAYS_WHOLE, "result")}, room - result_share)
    lengths: dict[str, int] = {}
    result = shorten(whole.get("result"), room - size_of(rest), lengths)

    answer = {name: rest.get(name, value) for name, value in whole.items()} | {"result": result}
    for name in _NEVER_CUT.keys() & whole.keys():
        answer[name] = answer[name] | {key: whole[name][key] for key in _NEVER_CUT[name]}
    if result is not whole.get("result"):
        answer |= {"result_truncated": True, **({"result_lengths": lengths} if lengths else {})}
    if others := [name for name, value in rest.items() if value is not whole[name]]:
        answer["also_shortened"] = others
    answer["next"] = (
        "Read what was cut with strategy_result(session_id, path)."
        if kept
        else f"The whole has {len(text):,} bytes, and over {MAX_STORED_BYTES:,} are not kept. Narrow the run."
    )
    return answer, text if kept else None


def _within(members: dict[str, Any], room: int) -> dict[str, Any]:
    """Each member gets an equal share of the room that the smaller ones have left."""
    shortened = {}
    for index, name in enumerate(sorted(members, key=lambda name: size_of(members[name]))):
        shortened[name] = shorten(members[name], room // (len(members) - index) - size_of(name) - 2)
        room -= size_of({name: shortened[name]})
    return shortened
