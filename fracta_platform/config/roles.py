"""The roles and the kinds of token. The configuration and the store both name them, so they sit below `auth`."""

from enum import StrEnum


class Role(StrEnum):
    """In ascending order: each role includes the ones before it. Only a run's own token has `run`."""

    RUN = "run"
    AGENT = "agent"
    AUTHOR = "author"
    OPERATOR = "operator"

    def covers(self, other: "Role") -> bool:
        return _RANK[self] >= _RANK[other]

    def capped_at(self, ceiling: "Role") -> "Role":
        return self if ceiling.covers(self) else ceiling


_RANK = {role: rank for rank, role in enumerate(Role)}

GRANTABLE_ROLES = (Role.AGENT, Role.AUTHOR, Role.OPERATOR)


class Kind(StrEnum):
    """Where a token came from."""

    LOCAL = "local"  # a file in the state folder, for the command line and `fracta serve`
    PERSON = "person"  # `fracta token create`
    AGENT = "agent"
    RUN = "run"
