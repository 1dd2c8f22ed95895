"""The columns of an events table: where each comes from, and what its kind does to it after the cast."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from duckdb import DuckDBPyConnection

from fracta_strategies.definition.contract import kind_column
from fracta_strategies.definition.event_kinds import EventKind
from fracta_strategies.staging.casting.columns import ColumnSpec, column_specs
from fracta_strategies.staging.plan import StagingPlan
from fracta_strategies.util.sql import identifier, literal


class Remark(NamedTuple):
    """A sentence about some of the events."""

    text: str
    is_warning: bool


class EventColumns:
    def __init__(self, db: DuckDBPyConnection, plan: StagingPlan, kind: EventKind) -> None:
        self.kind, self._field_map = kind, plan.binding.field_map
        self.if_any = [rule for rule in kind.if_any if rule["set"].keys() & plan.columns.keys()]
        every = column_specs(db, plan, {**plan.columns, **{name: kind_column(kind, name) for name in self._read(plan)}})
        self.specs = every
        """Those that the table has, then hidden ones that these are computed from."""
        self.wanted = every[: len(plan.columns)]
        read = [each for each in self.wanted if not self.inputs(each.name)]
        timeless = [each for each in read if each.type.id != "timestamp"] or self.wanted
        self.telling = [each for each in timeless if not each.optional] or timeless
        """A record that has none of these is no event of this kind. Any record has a time."""
        self._of_kind = [each.name for each in every if each.name in kind.columns]
        self._generic = {each.name: each for each in every}
        unstaged = [name for sql in kind.generic.values() for name in kind.columns_in(sql) if name not in self._generic]
        more = column_specs(db, plan, {name: kind_column(kind, name) for name in unstaged})
        self._generic |= {each.name: each for each in more}
        self.remarks: list[Remark] = []
        """`fracta_remarks` lists those that apply to an event, by their places here."""

    def _read(self, plan: StagingPlan) -> list[str]:
        """The columns that the wanted ones are computed from, and that are not wanted themselves."""
        rules = [sql for rule in self.if_any for sql in (rule["row"], *rule["set"].values())]
        names = [name for name in plan.columns if name in self.kind.columns]
        names += [name for sql in rules for name in self.kind.columns_in(sql)]
        for name in names:
            column = self.kind.columns[name]
            names += [
                each for each in self.kind.columns_in(f"{column.canonical} {column.derived}") if each not in names
            ]
        return [name for name in dict.fromkeys(names) if name not in plan.columns]

    def inputs(self, name: str) -> set[str]:
        """The other columns that its kind may compute it from."""
        column = self.kind.columns.get(name)
        return set(self.kind.columns_in(f"{column.canonical} {column.derived}")) - {name} if column else set()

    def spec(self, name: str) -> ColumnSpec:
        """Also of a column that only the kind's `generic` rules read."""
        return self._generic[name]

    def is_mapped(self, name: str) -> bool:
        """Whether the user says how to read it from the source. `values` lists the source's own words."""
        mapping = self._field_map.get(name)
        return bool(mapping and (mapping.path or mapping.values is not None))

    def from_log_type(self, name: str) -> bool:
        """Whether a recognised record's value is the one that its log type gives."""
        column = self.kind.columns.get(name)
        return bool(column and not self.is_mapped(name) and not self.is_mapped(column.follows))

    def sql_name(self, name: str) -> str:
        """A kind's columns keep their names, which its rules use. A contract's own could clash with ours."""
        position = [each.name for each in self.specs].index(name)
        return identifier(name) if name in self.kind.columns else f"fracta_column{position}"

    def remark_if(self, condition: str, remark: Remark) -> str:
        """A part of `fracta_remarks`."""
        if remark not in self.remarks:
            self.remarks.append(remark)
        return f"CASE WHEN {condition} THEN '{self.remarks.index(remark)},' END"

    def canonical(self, query: str, values: Mapping[str, str]) -> str:
        """`query`, with canonical values in place of those as cast. `values` names the column that holds each."""
        columns = {name: self.kind.columns[name] for name in self._of_kind}
        remarks = [
            self.remark_if(note["when"], Remark(note["warning"], True))
            for note in self.kind.notes
            if columns.keys() >= set(self.kind.columns_in(note["when"]))
        ]
        remarks += [
            self.remark_if(
                f"fracta_type IS NOT NULL AND NOT {_is_listed(name, column.values)}", unlisted_value(self.kind, name)
            )
            for name, column in columns.items()
            if column.values and self.from_log_type(name)
        ]
        layers = [
            {values[name]: column.canonical for name, column in columns.items() if column.canonical}
            | ({"fracta_remarks": joined_remarks(["fracta_remarks", *remarks])} if remarks else {}),
            {values[name]: column.derived for name, column in columns.items() if column.derived},
            {
                values[name]: f"CASE WHEN {_is_listed(name, column.values)} THEN {identifier(name)} END"
                for name, column in columns.items()
                if column.values and not (column.canonical or column.derived)
            },
        ]
        named = ", ".join(f"{values[name]} AS {identifier(name)}" for name in columns)
        for layer in filter(None, layers):
            replaced = ", ".join(f"{sql} AS {column}" for column, sql in layer.items())
            excluded = ", ".join(map(identifier, columns))
            query = f"(SELECT * EXCLUDE ({excluded}) REPLACE ({replaced}) FROM (SELECT *, {named} FROM {query}))"
        return query


def joined_remarks(parts: Sequence[str]) -> str:
    """NULL if there are none, as is usual."""
    listed = ", ".join(parts)
    return f"CASE WHEN coalesce({listed}) IS NOT NULL THEN concat({listed}) END"


def unlisted_value(kind: EventKind, name: str) -> Remark:
    return Remark(f"a log type gave {name} a value that is not one of {', '.join(kind.columns[name].values)}.", True)


def _is_listed(name: str, values: list[str]) -> str:
    return f"({identifier(name)} IN ({', '.join(map(literal, values))}))"
