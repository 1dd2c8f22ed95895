"""Who is calling, and what that allows. A `Caller` is made from a token, never from an argument or a path."""

from dataclasses import dataclass, field

from fracta_platform.config.roles import Kind, Role
from fracta_platform.errors import ForbiddenError


@dataclass(frozen=True)
class Caller:
    """The bearer of a token. A run has the name and the owner of whoever started it."""

    name: str
    role: Role
    kind: Kind
    owner: str
    """The key stored on what this caller creates. It tells an agent from a person with the same name."""
    session_id: str | None = None
    token: str = field(default="", repr=False, compare=False)
    """The bearer token itself, to act for the caller at another service."""
    capture: bool = False
    """Whether a backend's large reply reaches this caller as a dataset."""

    @property
    def agent(self) -> str | None:
        """The caller's name, if it is a spawned agent."""
        return self.name if self.kind == Kind.AGENT else None

    def owns(self, owner: str) -> bool:
        return owner == self.owner or self.role == Role.OPERATOR

    def require(self, role: Role, what: str) -> None:
        if not self.role.covers(role):
            raise ForbiddenError(
                f"{what} needs the {role} role, and this token has the {self.role} role.", code="role_required"
            )
