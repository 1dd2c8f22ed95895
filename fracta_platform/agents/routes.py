"""Routes for agents and mail."""

import json
from collections.abc import AsyncIterator
from typing import Annotated, Any, cast

import anyio
from anyio import to_thread
from fastapi import APIRouter, Depends, Header, Query, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel

from fracta_platform.agents import actions, mail, spawner, views
from fracta_platform.agents.swarm import Swarm
from fracta_platform.agents.tools import Intent, Send
from fracta_platform.auth import tokens
from fracta_platform.auth.roles import Caller
from fracta_platform.errors import PlatformError
from fracta_platform.server.routing import AsAgent, AsAuthor
from fracta_platform.store.agents import ACTIVE, Status
from fracta_platform.store.database import Store

_WATCH_SECONDS = 0.2
_KEEP_ALIVE_ROUNDS = 50  # a comment every 10 s, so that no proxy takes a quiet stream for a dead one
_LAST_ID = 2**31 - 1

router = APIRouter(tags=["agents"])


async def _swarm(request: Request) -> Swarm:
    return cast(Swarm, request.app.state.swarm)


TheSwarm = Annotated[Swarm, Depends(_swarm)]
After = Annotated[int, Query(ge=0, le=_LAST_ID, description="Only events with a higher id.")]


# FastAPI warns about a body whose model is built late, as the arguments of tools are.
class NewAgent(spawner.Spawn, defer_build=False):
    dry_run: bool = False


class Letter(Send, defer_build=False):
    pass


class NewIntent(Intent, defer_build=False):
    pass


class Message(BaseModel, extra="forbid"):
    message: str


@router.get("/agents")
def list_agents(_: AsAgent, swarm: TheSwarm) -> list[dict[str, Any]]:
    return views.list_agents(swarm.store)


@router.post("/agents", status_code=201)
def spawn(caller: AsAgent, swarm: TheSwarm, new: NewAgent, response: Response) -> dict[str, Any]:
    if new.dry_run:
        response.status_code = 200
        return spawner.preview(swarm, caller, new)
    return spawner.spawn(swarm, caller, new)


@router.get("/agents/{name}")
def describe(_: AsAgent, swarm: TheSwarm, name: str) -> dict[str, Any]:
    return views.describe(swarm.store, name)


@router.delete("/agents/{name}")
def kill(caller: AsAgent, swarm: TheSwarm, name: str, keep_files: bool = False) -> dict[str, Any]:
    return actions.kill(swarm, caller, name, keep_files)


@router.post("/agents/{name}/say")
def say(caller: AsAgent, swarm: TheSwarm, name: str, said: Message) -> dict[str, Any]:
    return actions.say(swarm, caller, name, said.message)


@router.post("/agents/{name}/merge")
def merge(caller: AsAuthor, swarm: TheSwarm, name: str) -> dict[str, Any]:
    return actions.merge(swarm, caller, name)


@router.get("/agents/{name}/diff")
def diff(caller: AsAgent, swarm: TheSwarm, name: str) -> dict[str, Any]:
    return actions.diff(swarm, caller, name)


@router.get("/agents/{name}/peek")
def peek(_: AsAgent, swarm: TheSwarm, name: str) -> dict[str, Any]:
    return views.peek(swarm.store, name)


@router.get("/agents/{name}/logs")
def logs(caller: AsAgent, swarm: TheSwarm, name: str, lines: int | None = None) -> dict[str, str]:
    return {"name": name, "log": views.log(swarm.store, caller, name, lines)}


@router.get("/agents/{name}/events")
def events(_: AsAgent, swarm: TheSwarm, name: str, after: After = 0) -> list[dict[str, Any]]:
    """Up to 500 events, oldest first."""
    return views.events(swarm.store, name, after)[0]


@router.get("/agents/{name}/watch", response_class=StreamingResponse)
def watch(
    caller: AsAgent,
    swarm: TheSwarm,
    name: str,
    after: After = 0,
    last_event_id: Annotated[int, Header(ge=0, le=_LAST_ID)] = 0,
) -> StreamingResponse:
    """The events as server-sent events. The last, `end`, comes when the agent is neither queued nor running."""
    views.describe(swarm.store, name)
    stream = _stream(swarm.store, caller, name, max(after, last_event_id))
    return StreamingResponse(stream, media_type="text/event-stream", headers={"Cache-Control": "no-cache"})


@router.post("/messages", status_code=201)
def send(caller: AsAgent, swarm: TheSwarm, letter: Letter) -> dict[str, str]:
    return mail.send(swarm.store, caller, letter.to, letter.message)


@router.post("/inbox")
def take_inbox(caller: AsAgent, swarm: TheSwarm) -> dict[str, Any]:
    """Take the caller's unread messages."""
    return mail.take_inbox(swarm.store, caller)


@router.get("/inbox/read")
def already_read(caller: AsAgent, swarm: TheSwarm) -> dict[str, Any]:
    """The messages that the caller took last."""
    return mail.already_read(swarm.store, caller)


@router.post("/intent")
def set_intent(caller: AsAgent, swarm: TheSwarm, given: NewIntent) -> dict[str, str]:
    return mail.set_intent(swarm.store, caller, given.intent)


async def _stream(store: Store, caller: Caller, name: str, after: int) -> AsyncIterator[str]:
    def next_events() -> tuple[list[dict[str, Any]], Status]:
        tokens.authenticate(store, caller.token)
        return views.events(store, name, after)

    quiet_rounds = 0
    while True:
        try:
            found, status = await to_thread.run_sync(next_events)
        except PlatformError as error:
            yield f"event: error\ndata: {json.dumps({'error': str(error)})}\n\n"
            return
        if found:
            after = found[-1]["id"]
            yield "".join(f"id: {event['id']}\ndata: {json.dumps(event)}\n\n" for event in found)
        elif status not in ACTIVE:
            yield f"event: end\ndata: {json.dumps({'status': status})}\n\n"
            return
        else:
            if (quiet_rounds := quiet_rounds + 1) % _KEEP_ALIVE_ROUNDS == 0:
                yield ":\n\n"
            await anyio.sleep(_WATCH_SECONDS)
