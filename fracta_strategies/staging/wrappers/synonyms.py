"""Other names for one field. Asking for the usual name finds them too, with no copy of the records."""

from collections.abc import Mapping, Sequence

from fracta_strategies.staging.paths import folded
from fracta_strategies.staging.reader import Field, Reader

EXPORT_TIME = ("@timestamp", "_time", "TimeGenerated", "timestamp")
"""`export_time` is when the store that the record was exported from says that it happened."""

WINDOWS = {
    "EventID": ("EventCode", "Event ID"),
    "Channel": ("LogName", "EventLog", "Log Name", "EventChannel"),
    "Computer": ("Hostname", "ComputerName", "MachineName"),  # Never `host`, which may be the collector.
    "Provider_Name": ("SourceName", "ProviderName", "EventSourceName", "Provider"),
    "EventRecordID": ("RecordNumber", "RecordId"),
    # NXLog's EventTime and Event Viewer's Date and Time are local, with no zone.
    "TimeCreated": ("SystemTime", *EXPORT_TIME, "EventTime", "Date and Time"),
}
# Any log may have an `Id`. Beside one of these, it is the event ID.
_OF_GET_WINEVENT = {"providername", "leveldisplayname"}
_OF_THE_DATA = {"targetusername", "newprocessname", "logname"}


def with_synonyms(reader: Reader) -> Reader:
    names = set(map(folded, reader.names()))
    windows = dict(WINDOWS)
    if names & {*_OF_GET_WINEVENT, *_OF_THE_DATA, "utctime"}:
        windows["EventID"] += ("event_id", "event.code")
    if names & _OF_GET_WINEVENT or (names & _OF_THE_DATA and "Id" in reader.names()):
        windows["EventID"] += ("Id",)
    if names & {"eventlog", "event id", "entrytype"}:
        windows["Provider_Name"] += ("Source",)  # Log Analytics, Event Viewer and Get-EventLog. Not Splunk's `source`.
    is_windows = any(folded(name) in names for name in ("EventID", *windows["EventID"]))
    return SynonymReader(reader, {"export_time": EXPORT_TIME, **(windows if is_windows else {})})


class SynonymReader(Reader):
    def __init__(self, inner: Reader, synonyms: Mapping[str, Sequence[str]]) -> None:
        super().__init__(inner.db, inner.files)
        self.inner = inner
        self.in_place = inner.in_place
        self._synonyms = synonyms
        self._by_folded = {folded(name): others for name, others in synonyms.items()}

    def names(self) -> list[str]:
        """Also the usual names of what identifies a Windows event, so that a signature need not list every spelling."""
        names = self.inner.names()
        present = set(map(folded, names))
        return names + [
            name
            for name in ("EventID", "Channel", "Computer", "Provider_Name")
            if folded(name) not in present and present.intersection(map(folded, self._synonyms.get(name, ())))
        ]

    def fields(self, paths: Sequence[str], as_json: bool = False) -> list[Field]:
        asked: dict[str, str] = {}
        for path in paths:
            for spelling in (path, *self._by_folded.get(folded(path), ())):
                asked.setdefault(spelling, path)
        return [each._replace(path=asked.get(each.path, each.path)) for each in self.inner.fields(list(asked), as_json)]

    def records(self) -> str:
        return self.inner.records()

    def forget_fields(self) -> None:
        self.inner.forget_fields()

    def leaves(self) -> list[str]:
        return self.inner.leaves()

    def declared_type(self, field: Field) -> str | None:
        return self.inner.declared_type(field)

    def hint(self) -> str:
        return self.inner.hint()

    def place(self, file: int, row: int) -> str:
        return self.inner.place(file, row)

    def why_broken(self, file: int, row: int) -> str:
        return self.inner.why_broken(file, row)

    def recover(self) -> bool:
        return self.inner.recover()
