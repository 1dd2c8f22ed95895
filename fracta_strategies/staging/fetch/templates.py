"""`{{param}}` in a binding's arguments.

A placeholder on its own keeps the value's type. Inside longer text, a value cannot change what that text means: it is
either safe in every query language, or written as a literal of the language that its filter names.
"""

import re
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

from fracta_strategies.definition.contract import Param
from fracta_strategies.definition.template_values import TemplateValues
from fracta_strategies.errors import UsageError
from fracta_strategies.staging.fetch.query_languages import LANGUAGES, as_text
from fracta_strategies.util.text import clip, nearest

_PLACEHOLDER = re.compile(r"\{\{\s*(?P<name>[^\W\d][^{}|\s]*+)\s*(?:\|(?P<filter>[^{}]*+))?\}\}")
# Modifier letters are left out: some databases read them as the quotes that they look like.
# `//` starts a comment in KQL, ES|QL and Snowflake, but after a URL's colon it leaves no valid query.
_SAFE_UNQUOTED = re.compile(r"(?!.*(?:--|(?<![:/])//|[\u02b0-\u02ff]))[\w.:/@+-]+")

_FILTERS = (*LANGUAGES, "raw", "epoch")
_DIALECT_HINT = f"In the binding, name the dialect: {', '.join(name for name in LANGUAGES if 'sql:' in name)}."

_DROPPED: Any = object()

# These have values only once a fetch is under way. The binding checks which of them it may use.
_LATE_PREFIXES = ("page.", "job.")
_LATE_TIMES = ("page.start", "page.end")


class TemplateError(UsageError):
    """A placeholder is wrong, or a param's value cannot be written safely in its place."""

    code = "invalid_template"


def _declaration(name: str, declared: Mapping[str, Param]) -> Param | None:
    if name.startswith(_LATE_PREFIXES):
        return Param(type="datetime" if name in _LATE_TIMES else "str")
    return declared.get(name)


def _is_pending(found: re.Match[str], values: TemplateValues) -> bool:
    return found["name"].startswith(_LATE_PREFIXES) and found["name"] not in values.params


def check_templates(template: Any, declared: Mapping[str, Param]) -> list[str]:
    """The errors in a JSON value's placeholders that can be found without the params' values."""
    errors = (_placeholder_error(found, declared) for text in _texts(template) for found in _PLACEHOLDER.finditer(text))
    return list(dict.fromkeys(filter(None, errors)))


def render(template: Any, values: TemplateValues) -> Any:
    """A JSON value with its placeholders filled. None where it is nothing but an absent param."""
    if errors := check_templates(template, values.declared):
        raise TemplateError(" ".join(errors))
    filled = _filled(template, values)
    if filled is _DROPPED:
        return {} if isinstance(template, Mapping) else None
    return filled


def _texts(template: Any) -> Iterator[str]:
    if isinstance(template, str):
        yield template
    elif isinstance(template, Mapping):
        yield from _texts([*template, *template.values()])
    elif isinstance(template, list | tuple):
        for item in template:
            yield from _texts(item)


def _parts(found: re.Match[str]) -> tuple[str, str | None]:
    return found["name"], found["filter"] and found["filter"].strip()


def _placeholder_error(found: re.Match[str], declared: Mapping[str, Param]) -> str | None:
    name, filter_name = _parts(found)
    shown = clip(found[0], 100)
    if not (param := _declaration(name, declared)):
        return f"{shown} names no param of the contract.{nearest(name, declared)}"
    if filter_name is not None and filter_name not in _FILTERS:
        return f"{shown} names an unknown filter. It may have one of {', '.join(_FILTERS)}."
    if filter_name == "epoch" and param.type != "datetime":
        return f"{shown} needs a datetime, but the type of {name} is {param.type}."
    if filter_name is None and param.type == "list" and found[0] != found.string:
        return f"{shown} is a list inside text. {_filter_hint(name)}"
    if filter_name in LANGUAGES and not LANGUAGES[filter_name].allows_literal_after(found.string[: found.start()]):
        return f"{shown} is inside quotes or a comment, or after a prefix. It writes its own quotes: remove yours."
    return None


def _filter_hint(name: str) -> str:
    quoting = ", ".join(f"{{{{{name}|{language}}}}}" for language in LANGUAGES if ":" not in language)
    return f"In the binding, quote it with one of {quoting}, or pass it as it is with {{{{{name}|raw}}}}."


def _filled(template: Any, values: TemplateValues) -> Any:
    if isinstance(template, str):
        return _filled_text(template, values)
    if isinstance(template, Mapping):
        pairs = ((_filled(key, values), _filled(item, values)) for key, item in template.items())
        kept = {as_text(key): item for key, item in pairs if key is not _DROPPED and item is not _DROPPED}
        # `{term: {user: "{{user}}"}}` without a user is no condition, rather than an empty one.
        return kept if kept or not template else _DROPPED
    if isinstance(template, list | tuple):
        return [filled for item in template if (filled := _filled(item, values)) is not _DROPPED]
    return template


def _filled_text(template: str, values: TemplateValues) -> Any:
    if (alone := _PLACEHOLDER.fullmatch(template)) and not _is_pending(alone, values):
        name, filter_name = _parts(alone)
        if values.params.get(name) is None:
            return _DROPPED
        if filter_name in (None, "epoch"):
            return _value(values.params[name], filter_name)
    text, position = "", 0
    for found in _PLACEHOLDER.finditer(template):
        text += template[position : found.start()]
        text += found[0] if _is_pending(found, values) else _inserted(found, values, after=text)
        position = found.end()
    text += template[position:]
    _check_triple_quotes(template, text, values)
    return text


def _check_triple_quotes(template: str, text: str, values: TemplateValues) -> None:
    """A value that starts with a quote is written with three, and BigQuery reads on to the next three as one string."""
    if text.count("'''") < 2:
        return
    for name, filter_name in map(_parts, _PLACEHOLDER.finditer(template)):
        if filter_name == "sql" and any(
            item.startswith("'") for item in _item_texts(_value(values.params.get(name), None))
        ):
            raise TemplateError(
                f"Param {name} starts with a quote, which SQL dialects read differently.", hint=_DIALECT_HINT
            )


def _item_texts(value: Any) -> list[str]:
    return [as_text(item) for item in (value if isinstance(value, list) else [value])]


def _value(param: Any, filter_name: str | None) -> Any:
    if not isinstance(param, datetime):
        return param
    moment = param.astimezone(UTC) if param.tzinfo else param.replace(tzinfo=UTC)
    return int(moment.timestamp()) if filter_name == "epoch" else moment.isoformat().replace("+00:00", "Z")


def _inserted(found: re.Match[str], values: TemplateValues, after: str) -> str:
    name, filter_name = _parts(found)
    if values.params.get(name) is None:
        raise TemplateError(f"{found[0]} stands inside longer text, so param {name} needs a value or a default.")
    value = _value(values.params[name], filter_name)
    if filter_name == "raw":
        return ",".join(_item_texts(value))
    if filter_name in LANGUAGES and isinstance(values.params[name], datetime) and (time := LANGUAGES[filter_name].time):
        return time(value)
    param = _declaration(name, values.declared) or Param()
    _check_quotable(name, value, filter_name, param)
    text = _literal(found[0], value, filter_name) if filter_name in LANGUAGES else _bare(name, value, param)
    if "--" in (after[-1:] + text[:1], text[-1:] + found.string[found.end() :][:1]):
        raise TemplateError(f"Param {name} is {clip(text, 80)!r}, which makes '--' with the '-' beside {found[0]}.")
    return text


def _check_quotable(name: str, value: Any, filter_name: str | None, param: Param) -> None:
    """Refuses what the filter's quotes would not keep as text."""
    from_contract = (param.default, *(param.choices or ()))
    for item in _item_texts(value):
        if filter_name == "sql" and "\\" in item:
            raise TemplateError(
                f"Param {name} holds a backslash, which SQL dialects read differently.", hint=_DIALECT_HINT
            )
        if filter_name == "spl" and "*" in item and not any(item in _item_texts(each) for each in from_contract):
            raise TemplateError(
                f"Param {name} holds {clip(item, 80)!r}, and Splunk reads * as a wildcard even inside quotes.",
                hint=f"To allow that, write {{{{{name}|spl:wildcards}}}} in the binding.",
            )


def _literal(placeholder: str, value: Any, filter_name: str) -> str:
    language = LANGUAGES[filter_name]
    if value == [] and filter_name != "json":
        raise TemplateError(f"{placeholder} cannot write an empty list.", hint="Give the param at least one item.")
    text = language.joined(list(map(language.literal, value))) if isinstance(value, list) else language.literal(value)
    if "\0" in text:
        raise TemplateError(f"{placeholder} cannot write a value that holds a NUL character.")
    return text


def _bare(name: str, value: Any, param: Param) -> str:
    text = as_text(value)
    if _SAFE_UNQUOTED.fullmatch(text) or value == param.default or value in (param.choices or ()):
        return text
    raise TemplateError(
        f"Param {name} is {clip(text, 80)!r}, but inside longer text a bare {{{{{name}}}}} accepts only letters, "
        f"digits and _.:/@+- and never '--' or '//'.",
        hint=_filter_hint(name),
    )
