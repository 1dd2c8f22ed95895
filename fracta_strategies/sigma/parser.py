"""A rule file's text as JSON data: one entry for each rule, filter or document that cannot be used."""

from fnmatch import fnmatchcase
from typing import Any

from sigma import conditions
from sigma.exceptions import SigmaError

from fracta_strategies.sigma import tree
from fracta_strategies.sigma.conditions import parse_condition
from fracta_strategies.sigma.documents import as_list, read_documents, split_documents
from fracta_strategies.sigma.modifiers import ModifiedField, instructions
from fracta_strategies.sigma.rule_collections import Collection
from fracta_strategies.sigma.rules import LEVELS, MAX_TESTS
from fracta_strategies.sigma.tree import Node, RuleError
from fracta_strategies.util.text import clip

MAX_CONDITION_LENGTH = 4_000
MAX_SELECTIONS = 500
MAX_TREE_CHARACTERS = 2_000_000
MAX_INSTRUCTIONS = 100_000
"""Of all of a rule's patterns. That is ten of the largest, or some 2,000 usual ones."""


def parse_file(text: str) -> list[dict[str, Any]]:
    budget, collection = _Budget(len(text)), Collection()
    entries = []
    for line, piece in split_documents(text):
        try:
            documents = read_documents(piece)
        except RuleError as error:
            entries.append(_unsupported({}, f"In the document from line {line}: {error}" if line > 1 else str(error)))
            continue
        entries.extend(entry for document in documents if (entry := _parse_document(document, collection, budget)))
    return entries or [_unsupported({}, "The file holds no rule.")]


class _Budget:
    """What a rule and its file may expand to. Modifiers multiply values, and a condition can repeat a selection.

    A test is counted when it is parsed and each time it is used, so at least twice.
    """

    def __init__(self, file_length: int) -> None:
        self.file_characters_left = 4 * MAX_TREE_CHARACTERS + 20 * file_length
        self.start_rule()

    def start_rule(self) -> None:
        self.tests_left = 2 * MAX_TESTS
        self.characters_left = 2 * MAX_TREE_CHARACTERS
        self.instructions_left = 2 * MAX_INSTRUCTIONS

    def spend(self, node: Node) -> Node:
        tests = list(tree.tests(node))
        sizes, steps = [len(str(test)) for test in tests], sum(map(instructions, tests))
        self.instructions_left -= steps
        self.tests_left -= len(sizes)
        self.characters_left -= sum(sizes)
        self.file_characters_left -= sum(sizes) + steps * MAX_TREE_CHARACTERS // MAX_INSTRUCTIONS
        if self.instructions_left < 0:
            raise RuleError("The rule's patterns are too large together: reduce their number or their repeat counts.")
        if min(self.tests_left, self.characters_left) < 0:
            raise RuleError(f"The rule expands to more than {MAX_TESTS:,} tests or {MAX_TREE_CHARACTERS:,} characters.")
        if self.file_characters_left < 0:
            raise RuleError("The rules of this file expand to too many tests. Split the file.")
        return node


def _parse_document(document: Any, collection: Collection, budget: _Budget) -> dict[str, Any] | None:
    if not isinstance(document, dict):
        return _unsupported({}, "This is not a Sigma rule: a rule is a YAML mapping.")
    budget.start_rule()
    try:
        if (complete := collection.complete(document)) is None:
            return None
        document = complete
        if "correlation" in document:
            raise RuleError("Correlation rules are not supported.")
        return _parse_filter(document, budget) if "filter" in document else _parse_rule(document, budget)
    except (RuleError, SigmaError) as error:
        return _unsupported(document, str(error))
    except RecursionError:
        return _unsupported(document, "The detection is nested too deeply.")
    except Exception as error:  # pySigma raises built-in errors for some invalid rules.
        return _unsupported(document, f"The rule cannot be parsed: {type(error).__name__}: {error}")


def _unsupported(document: dict[str, Any], reason: str) -> dict[str, Any]:
    return {
        "kind": "unsupported",
        "id": _text(document.get("id")),
        "title": _text(document.get("title")),
        "reason": clip(reason, 300),
    }


def _parse_rule(document: dict[str, Any], budget: _Budget) -> dict[str, Any]:
    detection = _mapping(document, "detection")
    if "timeframe" in detection:
        raise RuleError("A timeframe needs a correlation, and correlation rules are not supported.")
    level = (_text(document.get("level")) or "medium").lower()
    if level not in LEVELS:
        raise RuleError(f"The level {level!r} is not one of {', '.join(LEVELS)}.")
    if not (title := _text(document.get("title"))):
        raise RuleError("The rule has no title.")
    return {
        "kind": "rule",
        "id": _text(document.get("id")),
        "name": _text(document.get("name")),
        "title": title,
        "level": level,
        "author": _text(document.get("author"), 1_000),
        "tags": [tag for each in as_list(document.get("tags"))[:30] if (tag := _text(each, 80))],
        "logsource": (logsource := _logsource(document)),
        "detection": _Detection(detection, logsource[0], budget).parse(),
    }


def _parse_filter(document: dict[str, Any], budget: _Budget) -> dict[str, Any]:
    detection = dict(_mapping(document, "filter"))
    rules = detection.pop("rules", None)
    if not rules:
        raise RuleError("The filter names no rules. List their ids or names, or write `rules: any`.")
    return {
        "kind": "filter",
        "id": _text(document.get("id")),
        "title": _text(document.get("title")),
        "rules": None if rules == "any" else [text.lower() for rule in as_list(rules) if (text := _text(rule))],
        "logsource": (logsource := _logsource(document)),
        "detection": _Detection(detection, logsource[0], budget).parse(),
    }


def _text(value: Any, limit: int = 256) -> str | None:
    return clip(", ".join(each.strip() for each in as_list(value) if isinstance(each, str)), limit) or None


def _mapping(document: dict[str, Any], key: str) -> dict[str, Any]:
    value = document.get(key)
    if not isinstance(value, dict):
        raise RuleError(f"The rule has no {key} mapping.")
    return value


def _logsource(document: dict[str, Any]) -> list[str]:
    logsource = _mapping(document, "logsource")
    names = [(_text(logsource.get(key), 80) or "").lower() for key in ("product", "category", "service")]
    if not any(names) and set(logsource) - {"definition"}:
        raise RuleError("The logsource has no product, category or service.")
    return names


class _Detection:
    def __init__(self, detection: dict[str, Any], product: str, budget: _Budget) -> None:
        self.conditions = as_list(detection.get("condition"))
        self.definitions = {name: value for name, value in detection.items() if name != "condition"}
        self.product, self.budget = product, budget
        self.parsed: dict[str, Node] = {}

    def parse(self) -> Node:
        if not self.conditions or not all(isinstance(condition, str) for condition in self.conditions):
            raise RuleError("The detection has no condition.")
        if sum(map(len, self.conditions)) > MAX_CONDITION_LENGTH:
            raise RuleError(f"The condition is longer than {MAX_CONDITION_LENGTH:,} characters.")
        if len(self.definitions) > MAX_SELECTIONS:
            raise RuleError(f"The detection has more than {MAX_SELECTIONS} selections.")
        return tree.any_of([self._resolve(*parse_condition(str(text), self.definitions)) for text in self.conditions])

    def _resolve(self, item: Any, names: dict[str, str]) -> Node:
        if isinstance(item, conditions.ConditionIdentifier):
            return self._selection(names.get(item.identifier, item.identifier))
        if isinstance(item, conditions.ConditionNOT):
            return tree.negate(self._resolve(item.args[0], names))
        if isinstance(item, conditions.ConditionSelector):
            nodes = [self._selection(name) for name in self._matching(names.get(item.pattern, item.pattern))]
            return tree.all_of(nodes) if item.cond_class is conditions.ConditionAND else tree.any_of(nodes)
        nodes = [self._resolve(argument, names) for argument in item.args]
        return tree.all_of(nodes) if isinstance(item, conditions.ConditionAND) else tree.any_of(nodes)

    def _matching(self, pattern: str) -> list[str]:
        names = [
            name
            for name in self.definitions
            if (pattern == "them" or fnmatchcase(name, pattern)) and (pattern[0] == "_" or not name.startswith("_"))
        ]
        if not names:
            raise RuleError(f"The condition names {pattern!r}, which matches no selection.")
        return names

    def _selection(self, name: str) -> Node:
        if name not in self.definitions:
            raise RuleError(f"The condition names {name!r}, which is not defined.")
        if name not in self.parsed:
            self.parsed[name] = self._definition(name, self.definitions[name])
        return self.budget.spend(self.parsed[name])

    def _definition(self, name: str, definition: Any) -> Node:
        if definition in (None, [], {}):
            raise RuleError(f"The selection {name!r} is empty, or has an empty entry.")
        if isinstance(definition, list):
            return tree.any_of([self._definition(name, each) for each in definition])
        if isinstance(definition, dict):
            return tree.all_of([self._item(key, values) for key, values in definition.items()])
        return self._item(tree.KEYWORDS, definition)

    def _item(self, key: str, values: Any) -> Node:
        item = ModifiedField(key, self.product)
        return item.combine([self.budget.spend(item.parse_value(value)) for value in as_list(values) or [None]])
