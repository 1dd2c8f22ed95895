"""The control plane's routes for agents and mail."""

from collections.abc import AsyncIterator
from typing import Annotated

import anyio
from anyio import to_thread
from fastapi import APIRouter, Depends, Header, Query, Response
from fastapi.sse import EventSourceResponse, ServerSentEvent
from pydantic import BaseModel

from fracta_platform.agents import mail, models, service, spawner, views
from fracta_platform.agents.swarm import Swarm
from fracta_platform.agents.tools import IntentArguments, SendArguments
from fracta_platform.auth import tokens
from fracta_platform.errors import PlatformError
from fracta_platform.server.routing import AsAgent, AsAuthor
from fracta_platform.store.agents import ACTIVE

_POLL_SECONDS = 0.2
_MAX_EVENT_ID = 2**31 - 1

After = Annotated[int, Query(ge=0, le=_MAX_EVENT_ID, description="Only events with a higher id.")]
LastEventId = Annotated[int, Header(ge=0, le=_MAX_EVENT_ID)]


# Tool arguments build their models lazily, and FastAPI warns about such a model as a body.
class SpawnBody(spawner.SpawnArguments, defer_build=False):
    dry_run: bool = False


class SayBody(BaseModel, extra="forbid"):
    message: str


def agent_routes(swarm: Swarm) -> APIRouter:  # noqa: C901 - each route counts as a branch
    router, store = APIRouter(tags=["agents"]), swarm.store

    @router.get("/agents")
    def list_agents(_: AsAgent) -> list[models.AgentSummary]:
        return views.list_agents(store)

    @router.post("/agents", status_code=201)
    def spawn(caller: AsAgent, body: SpawnBody, response: Response) -> models.AgentSummary | models.SpawnPreview:
        if body.dry_run:
            response.status_code = 200
            return spawner.preview(swarm, caller, body)
        return spawner.spawn(swarm, caller, body)

    @router.get("/agents/{name}")
    def describe(_: AsAgent, name: str) -> models.AgentDetails:
        return views.describe(store, name)

    @router.delete("/agents/{name}")
    def kill(caller: AsAgent, name: str, keep_files: bool = False) -> models.KillResult:
        return service.kill(swarm, caller, name, keep_files)

    @router.post("/agents/{name}/say")
    def say(caller: AsAgent, name: str, body: SayBody) -> models.AgentStatus:
        return service.say(swarm, caller, name, body.message)

    @router.post("/agents/{name}/merge")
    def merge(caller: AsAuthor, name: str) -> models.MergeResult:
        return service.merge(swarm, caller, name)

    @router.get("/agents/{name}/diff")
    def diff(caller: AsAgent, name: str) -> models.DiffResult:
        return service.diff(swarm, caller, name)

    @router.get("/agents/{name}/peek")
    def peek(_: AsAgent, name: str) -> models.AgentOutput:
        return views.peek(store, name)

    @router.get("/agents/{name}/logs")
    def logs(caller: AsAgent, name: str, lines: int | None = None) -> models.AgentLog:
        return {"name": name, "log": views.log(store, caller, name, lines)}

    @router.get("/agents/{name}/events")
    def events(_: AsAgent, name: str, after: After = 0) -> list[models.AgentEvent]:
        """Up to 500 events, oldest first."""
        return views.events(store, name, after)[0]

    # The dependency answers 404 for an unknown agent before the stream begins.
    @router.get("/agents/{name}/watch", response_class=EventSourceResponse, dependencies=[Depends(describe)])
    async def watch(
        caller: AsAgent, name: str, after: After = 0, last_event_id: LastEventId = 0
    ) -> AsyncIterator[ServerSentEvent]:
        """The events as server-sent events. The last, `end`, comes when the agent is neither queued nor running."""
        after = max(after, last_event_id)
        while True:
            try:
                await to_thread.run_sync(tokens.authenticate, store, caller.token)  # it may have been revoked
                found, status = await to_thread.run_sync(views.events, store, name, after)
            except PlatformError as error:
                yield ServerSentEvent(event="error", data={"error": str(error), "code": error.code})
                return
            for event in found:
                after = event["id"]
                yield ServerSentEvent(id=str(after), data=event)
            if not found:
                if status not in ACTIVE:
                    yield ServerSentEvent(event="end", data={"status": status})
                    return
                await anyio.sleep(_POLL_SECONDS)

    @router.post("/messages", status_code=201)
    def send(caller: AsAgent, body: SendArguments) -> models.SentMail:
        return mail.send(store, caller, body.to, body.message)

    @router.post("/inbox")
    def take_inbox(caller: AsAgent) -> models.Inbox:
        """Take the caller's unread messages."""
        return mail.take_inbox(store, caller)

    @router.get("/inbox/read")
    def already_read(caller: AsAgent) -> models.Inbox:
        """The messages that the caller took last."""
        return mail.already_read(store, caller)

    @router.post("/intent")
    def set_intent(caller: AsAgent, body: IntentArguments) -> models.IntentResult:
        return mail.set_intent(store, caller, body.intent)

    return router
