"""What the agent routes and tools return."""

from typing_extensions import TypedDict


class AgentStatus(TypedDict):
    name: str
    status: str


class AgentActivity(AgentStatus):
    reason: str | None
    current_intent: str | None


class AgentSummary(AgentActivity):
    branch: str | None
    workspace: str | None
    unread_messages: int
    parent: str
    role: str
    runtime: str
    model: str | None
    turns: int
    input_tokens: int | None
    output_tokens: int | None
    cost_usd: float | None
    created_at: str
    changed_at: str


class AgentDetails(AgentSummary):
    contract: str
    resume_token: str | None


class AgentOutput(AgentActivity):
    output: str


class AgentLog(TypedDict):
    name: str
    log: str


class AgentEvent(TypedDict):
    id: int
    time: str
    kind: str
    text: str


class SpawnPreview(TypedDict):
    dry_run: bool
    name: str
    runtime: str
    model: str | None
    role: str
    branch: str | None
    workspace: str
    command: list[str]
    prompt: str


class KillResult(AgentStatus):
    workspace: str | None
    saved: list[str]


class BranchChanges(TypedDict):
    name: str
    branch: str | None
    files: list[str]


class DiffResult(BranchChanges):
    patch: str


class MergeResult(BranchChanges):
    into: str
    commit: str | None
    uncommitted: list[str]


SentMail = TypedDict("SentMail", {"from": str, "to": str})
Mail = TypedDict("Mail", {"from": str, "message": str, "sent_at": str})


class SeenMail(TypedDict):
    sender: str
    to: str
    message: str
    sent_at: str
    read: bool


class Inbox(TypedDict):
    messages: list[Mail]
    unread: int


class IntentResult(TypedDict):
    name: str
    current_intent: str
