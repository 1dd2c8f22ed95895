"""What "nothing found" is worth: which rules had the records and the fields that they test."""

from collections import Counter
from dataclasses import asdict
from typing import Any

from fracta_strategies.sigma import tree
from fracta_strategies.sigma.rules import RuleSet, UnsupportedRule
from fracta_strategies.sigma.sources import source_name
from fracta_strategies.util.text import clip, listing

STATES = ("evaluated", "fields_absent", "cannot_match", "no_source", "unsupported")
MAX_LISTED = 10
_MAX_FIELDS_TRIED = 20


class Coverage:
    """The state of each rule: the best that it has in any partition.

    - `evaluated`: its records are there, and each of its fields has a value in at least one.
    - `fields_absent`: it ran, but some of its fields have no value, so it may miss events or report too many.
    - `cannot_match`: its records are there, but lack fields without which it is never true.
    - `no_source`: there is no record of its log source, or none with an event ID that it asks for.
    - `unsupported`: it cannot be run.
    """

    def __init__(self, rules: RuleSet) -> None:
        self.rules = rules.rules
        self.unsupported = list(rules.unsupported)
        self.states = ["no_source"] * len(self.rules)
        self._missing_fields: dict[int, set[str]] = {}
        self._missing_events: dict[int, str] = {}

    def note_other_events(self, index: int, field: str, wanted: list[str]) -> None:
        """The rule's log source has records, but these are of a kind that it does not ask for."""
        if index not in self._missing_events:
            self._missing_events[index] = f" {field} {listing(sorted(set(wanted)), 5)}"

    def note_fields(self, index: int, detection: tree.Node, absent: set[str], *, can_match: bool) -> None:
        state = "cannot_match" if not can_match else "fields_absent" if absent else "evaluated"
        if STATES.index(state) >= STATES.index(self.states[index]):
            return
        self.states[index] = state
        if not can_match and 1 < len(absent) <= _MAX_FIELDS_TRIED:
            enough = {name for name in absent if tree.without_fields(detection, absent - {name}) is not False}
            absent = enough or absent
        self._missing_fields[index] = absent

    def note_failure(self, index: int, reason: str) -> None:
        if self.states[index] != "unsupported":
            rule = self.rules[index]
            self.states[index] = "unsupported"
            self.unsupported.append(UnsupportedRule(rule.path, rule.id, rule.title, clip(reason, 300)))

    def summary(self) -> dict[str, Any]:
        """The counts, and short lists of what is missing. `left_out` counts what did not fit in each list."""
        counts = Counter(self.states)
        counts["unsupported"] = len(self.unsupported)
        lists = {
            "missing_sources": self._sources(),
            "missing_fields": self._fields(),
            "unsupported_rules": [asdict(rule) | {"path": clip(rule.path, 256)} for rule in self.unsupported],
        }
        return {
            "rules": counts.total(),
            **{state: counts[state] for state in STATES},
            **{name: entries[:MAX_LISTED] for name, entries in lists.items()},
            "left_out": {name: len(each) - MAX_LISTED for name, each in lists.items() if len(each) > MAX_LISTED},
        }

    def _sources(self) -> list[dict[str, Any]]:
        counts = Counter(
            source_name(self.rules[index].logsource) + self._missing_events.get(index, "")
            for index, state in enumerate(self.states)
            if state == "no_source"
        )
        return [{"source": name, "rules": counts[name]} for name in sorted(counts, key=lambda n: (-counts[n], n))]

    def _fields(self) -> list[dict[str, Any]]:
        counts: dict[tuple[str, str], dict[str, int]] = {}
        for index, names in self._missing_fields.items():
            if self.states[index] != "unsupported":
                for name in names:
                    key = (source_name(self.rules[index].logsource), name)
                    counts.setdefault(key, {"cannot_match": 0, "fields_absent": 0})[self.states[index]] += 1
        ranked = sorted(counts, key=lambda key: (-counts[key]["cannot_match"], -counts[key]["fields_absent"], key))
        return [{"source": source, "field": clip(name, 80), **counts[source, name]} for source, name in ranked]
