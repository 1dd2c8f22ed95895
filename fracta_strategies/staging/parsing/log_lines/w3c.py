"""W3C extended logs, which name their fields in a `#Fields:` line: IIS, Windows Firewall, CloudFront, Exchange."""

import csv
import re

from fracta_strategies.staging.parsing.log_lines import Record, add_field

_DIRECTIVE = re.compile(r"#([A-Za-z][\w -]{0,40}):(.*)")
_CELL = re.compile(r'"(?:[^"]|"")*+"(?= |$)|\S+')
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")


class W3cParser:
    """Parses the lines of one file in order, since a directive applies to the lines after it."""

    def __init__(self) -> None:
        self._names: list[str] = []
        self._has_commas = False
        self._is_local = False
        self._date: str | None = None

    def read_directive(self, line: str) -> bool:
        """Whether the line is a directive or a comment, and so no record."""
        if not line.startswith("#"):
            return self._has_commas and line.split(",") == self._names
        directive = _DIRECTIVE.fullmatch(line)
        name, value = (directive[1].lower(), directive[2].strip()) if directive else ("", "")
        if name == "fields":
            self._has_commas = "," in value
            names: Record = {}
            for field in value.split("," if self._has_commas else None):
                add_field(names, field.strip(), None)
            self._names = list(names)
        elif name == "time format":
            self._is_local = value.lower() == "local"
        elif name == "date":
            self._date = value[:10] if _DATE.match(value) else None
        return True

    def parse_line(self, line: str) -> Record | None:
        cells = self._cells(line)
        if len(cells) != len(self._names):
            return None
        record: Record = {
            name: None if cell in ("-", "") else cell for name, cell in zip(self._names, cells, strict=True)
        }
        # Other text may have as many words as there are fields.
        if not all(value[0].isdigit() for name in ("date", "time") if (value := record.get(name))):
            return None
        date, time = record.get("date", self._date), record.get("time")
        if date and time and "timestamp" not in record:
            is_iso = _DATE.fullmatch(date)
            record["timestamp"] = f"{date}T{time}{'' if self._is_local else 'Z'}" if is_iso else f"{date} {time}"
        return record

    def _cells(self, line: str) -> list[str]:
        if self._has_commas:
            try:
                return next(csv.reader([line], strict=True), [])
            except csv.Error:
                return []
        if line.count("\t") == len(self._names) - 1 > 0:
            return [_unquoted(cell) for cell in line.split("\t")]
        if '"' not in line:
            return line.split(" ") if line.count(" ") == len(self._names) - 1 else line.split()
        # Proxies quote a value with spaces. IIS quotes nothing, so there a quote is only part of a request.
        cells = _CELL.findall(line)
        return [_unquoted(cell) for cell in cells] if len(cells) == len(self._names) else line.split(" ")


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell
