"""A Windows event as one flat record, from its XML or from any of the ways in which that XML is turned into JSON."""

import re
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

IDENTIFYING = ("EventID", "Channel", "Computer", "Provider_Name", "TimeCreated", "EventRecordID")
"""A datum with one of these names becomes `Data_NAME`. Any other datum wins over a field of `System`."""

# Each field's element in `System`, and its attribute there.
_SYSTEM = {
    "EventID": ("eventid", None),
    "Channel": ("channel", None),
    "Computer": ("computer", None),
    "Provider_Name": ("provider", "Name"),
    "TimeCreated": ("timecreated", "SystemTime"),
    "EventRecordID": ("eventrecordid", None),
    "Level": ("level", None),
    "Task": ("task", None),
    "Opcode": ("opcode", None),
    "Keywords": ("keywords", None),
    "Version": ("version", None),
    "ExecutionProcessID": ("execution", "ProcessID"),
    "ExecutionThreadID": ("execution", "ThreadID"),
    "UserID": ("security", "UserID"),
    "ActivityID": ("correlation", "ActivityID"),
}
_RESERVED = {name.lower() for name in IDENTIFYING}
_TEXT_KEYS = ("#text", "_", "$", "$t", "text", "Text", "Value", "value", "content", "_text", "__text")
_ATTRIBUTE_GROUPS = ("#attributes", "@attributes", "_attributes", "$")

# Windows writes control characters into its XML, which no XML parser accepts. They pass as private characters.
_CONTROLS = {code: 0xF0000 + code for code in range(32) if chr(code) not in "\t\n\r"}
_RESTORED = {private: code for code, private in _CONTROLS.items()}
_HAS_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_XML_START = re.compile(r"(?:<\?xml[^>]*>\s*)?(?=<(?:Event|EventData|UserData|DataItem)[\s>])")
_SPLUNK_START = re.compile(r"(?:[^\n=]*\n)?(?=LogName=)")


def flatten(event: Mapping[str, Any]) -> dict[str, Any]:
    """From what is inside `Event`: `System`, and `EventData` or `UserData`. Each may be missing."""
    system = event.get("System")
    flat = _system_fields(system) if isinstance(system, dict) else {}
    flat.update(data_fields(event.get("EventData")))
    if isinstance(user_data := event.get("UserData"), dict):
        for name, value in _children(user_data):
            flat.update(data_fields(value if isinstance(value, dict) else {name: value}))
    if isinstance(rendering := event.get("RenderingInfo"), dict) and rendering.get("Message"):
        flat.setdefault("Message", _text(rendering["Message"]))
    return flat


def data_fields(data: Any) -> dict[str, Any]:
    """Each datum by its name, without spaces. Those with no name are the list `Data`."""
    fields: dict[str, Any] = {}
    if not data:
        return fields
    for name, value in _data(data):
        if name is None:
            fields.setdefault("Data", []).append(value)
        else:
            name = name.replace(" ", "")
            is_taken = name.lower() in _RESERVED or (name == "Data" and name in fields)
            fields[f"Data_{name}" if is_taken else name] = value
    return fields


def from_xml(text: str) -> dict[str, Any] | None:
    """From an `Event` element, or from its data alone, as Log Analytics stores them. None for any other text."""
    if not (start := _XML_START.match(text)):  # So there is no DOCTYPE, and no entity to expand.
        return None
    from xml.etree.ElementTree import ParseError, fromstring

    text = text[start.end() :]
    has_controls = bool(_HAS_CONTROL.search(text))
    try:
        root = fromstring(text.translate(_CONTROLS) if has_controls else text)
        content = _as_json(root, has_controls)
    except (ParseError, ValueError, RecursionError):
        return None
    name = _tag(root)
    return flatten(content if name in ("Event", "DataItem") and isinstance(content, dict) else {name: content}) or None


def from_splunk_text(text: str) -> dict[str, Any] | None:
    """Splunk's classic form: a local time, `Name=value` lines, then `Message=` and the rest."""
    if not (start := _SPLUNK_START.match(text)):
        return None
    head, _, message = text[start.end() :].partition("\nMessage=")
    fields = dict(line.rstrip("\r").split("=", 1) for line in head.split("\n") if "=" in line)
    return {**fields, "Message": message or None} if "EventCode" in fields else None


def _system_fields(system: Mapping[str, Any]) -> dict[str, Any]:
    elements = {name.lower(): value for name, value in system.items()}
    fields = {}
    for name, (element, attribute) in _SYSTEM.items():
        value = elements.get(element)
        if attribute is None:
            value = _text(value)
        elif isinstance(value := value or elements.get(f"{element}_attributes"), dict):
            value = _attribute(value, attribute)
        if value is not None:
            fields[name] = value
    return fields


def _data(data: Any) -> Iterator[tuple[str | None, Any]]:
    if isinstance(data, list):
        data = {"Data": data}
    if not isinstance(data, dict):
        return
    named = []
    for name, value in _children(data):
        if name != "Data":
            named.append((name, _text(value) if isinstance(value, dict) and "#text" in value else value))
            continue
        if isinstance(value, dict) and isinstance(value.get("#text"), list):
            value = value["#text"]
        for each in value if isinstance(value, list) else [] if value is None else [value]:
            own_name = _attribute(each, "Name") if isinstance(each, dict) else None
            if own_name is None:
                yield None, _text(each)
            else:
                named.append((str(own_name), _text(each)))
    yield from named


def _children(element: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in element.items():
        if not name.startswith(("#", "@", "$", "xmlns")) and not name.endswith("_attributes"):
            yield name, value


def _attribute(element: Mapping[str, Any], name: str) -> Any:
    for group in _ATTRIBUTE_GROUPS:
        if isinstance(attributes := element.get(group), dict):
            return attributes.get(name)
    spellings = (f"@{name}", name, f"_{name}", f"-{name}", f"@_{name}", name.lower())
    return next((element[spelling] for spelling in spellings if spelling in element), None)


def _text(element: Any) -> Any:
    if not isinstance(element, dict):
        return element
    return next((element[key] for key in _TEXT_KEYS if key in element and not isinstance(element[key], dict)), None)


def _tag(element: "Element") -> str:
    return element.tag.rpartition("}")[2]


def _as_json(element: "Element", has_controls: bool) -> Any:
    text = (element.text or "").translate(_RESTORED) if has_controls else element.text or ""
    if not len(element):
        return {"#attributes": element.attrib, "#text": text} if element.attrib else text
    children: dict[str, list[Any]] = {}
    for child in element:
        children.setdefault(_tag(child), []).append(_as_json(child, has_controls))
    return {name: values[0] if len(values) == 1 else values for name, values in children.items()}
