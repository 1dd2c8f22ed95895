"""Mail and intents. They need only the store, so they work even when no control plane is running.

A message is acknowledged once it is committed, and delivered by the transaction that marks it read.
"""

import json
from typing import Any

import sqlalchemy as sa

from fracta_platform.agents import identity, models
from fracta_platform.agents.identity import CHESSMASTER, PERSON_PREFIX, check_text, mailbox_of_person, member_of
from fracta_platform.auth.roles import Caller
from fracta_platform.errors import BadRequestError, ConflictError
from fracta_platform.store import agents
from fracta_platform.store.database import Store
from fracta_platform.store.mail import messages
from fracta_platform.util.times import iso_time

MAX_MESSAGE_BYTES = 30_000
"""As JSON. One reply of the inbox holds this much, so that a tool's size cap never cuts a message."""
MAX_UNREAD = 10_000
MAX_INTENT_BYTES = 1000
MAX_SHOWN = 100

_ENVELOPE_BYTES = 150  # sender, time and keys
_MAX_PER_REPLY = MAX_MESSAGE_BYTES // _ENVELOPE_BYTES
_UNREAD = messages.c.read_at.is_(None)


def send(store: Store, caller: Caller, to: str, message: str) -> models.SentMail:
    check_text(to, "recipient")
    check_text(message, "message", MAX_MESSAGE_BYTES)
    if not message.strip():
        raise BadRequestError("The message is empty.")
    if (size := _json_size(message)) > MAX_MESSAGE_BYTES:
        cause = f"The message has {size:,} bytes as JSON, and may have {MAX_MESSAGE_BYTES:,}."
        raise BadRequestError(cause, code="too_large")
    with store.write(agents.LOCK) as db:
        sender, box = member_of(db, caller).address, _mailbox_of(db, to)
        if _unread_in(db, box) >= MAX_UNREAD:
            raise ConflictError(f"{to} has {MAX_UNREAD:,} unread messages, and can take no more.", code="mailbox_full")
        db.execute(messages.insert(), {"box": box, "sender": sender, "text": message, "sent_at": store.now()})
    return {"from": sender, "to": to}


def broadcast(store: Store, caller: Caller, message: str, exclude: agents.Agent) -> None:
    """Send to every agent that can still read mail, except the caller and `exclude`."""
    with store.write(agents.LOCK) as db:
        sender = member_of(db, caller)
        row = {"sender": sender.address, "text": message, "sent_at": store.now()}
        readers = {agent.key for agent in agents.select(db, agents.agents.c.has_workspace)}
        if boxes := readers - {sender.box, exclude.key}:
            db.execute(messages.insert(), [{**row, "box": box} for box in boxes])


def take_inbox(store: Store, caller: Caller) -> models.Inbox:
    """The oldest unread messages that fit one reply, and how many are left."""
    with store.write(agents.LOCK) as db:
        box = member_of(db, caller).box
        taken = _rows_that_fit(db, messages.select().where(messages.c.box == box, _UNREAD).order_by(messages.c.id))
        db.execute(messages.update().where(messages.c.id.in_([row.id for row in taken])), {"read_at": store.now()})
        return {"messages": [_as_mail(row) for row in taken], "unread": _unread_in(db, box)}


def already_read(store: Store, caller: Caller) -> models.Inbox:
    """The newest messages that were delivered, for a reader who lost the reply."""
    with store.read() as db:
        box = member_of(db, caller).box
        read = _rows_that_fit(
            db, messages.select().where(messages.c.box == box, ~_UNREAD).order_by(messages.c.id.desc())
        )
        return {"messages": [_as_mail(row) for row in reversed(read)], "unread": _unread_in(db, box)}


def correspondence(store: Store, caller: Caller, name: str) -> list[models.SeenMail]:
    """An agent's latest mail, both ways, for those who may read its raw log. Nothing is marked as read."""
    with store.read() as db:
        agent = identity.require_self_or_descendant(db, caller, name, "read the mail of")
        sent = sa.and_(messages.c.sender == agent.name, messages.c.sent_at >= agent.created_at)
        query = messages.select().where(sa.or_(messages.c.box == agent.key, sent))
        rows = db.execute(query.order_by(messages.c.id.desc()).limit(MAX_SHOWN)).all()
        names = {each.key: each.name for each in agents.select(db)}
    return [
        {
            "sender": row.sender,
            "to": names.get(row.box, row.box.removeprefix(PERSON_PREFIX)),
            "message": row.text,
            "sent_at": iso_time(row.sent_at),
            "read": row.read_at is not None,
        }
        for row in rows
    ]


def unread_by_box(db: sa.Connection) -> dict[str, int]:
    counts = db.execute(sa.select(messages.c.box, sa.func.count()).where(_UNREAD).group_by(messages.c.box))
    return {row[0]: row[1] for row in counts}


def empty_box(db: sa.Connection, box: str) -> None:
    db.execute(messages.delete().where(messages.c.box == box))


def delete_read_mail(db: sa.Connection, before: float) -> None:
    db.execute(messages.delete().where(messages.c.read_at < before))


def set_intent(store: Store, caller: Caller, intent: str) -> models.IntentResult:
    check_text(intent, "intent", MAX_INTENT_BYTES)
    with store.write(agents.LOCK) as db:
        if (agent := member_of(db, caller).agent) is None:
            raise BadRequestError("Only a spawned agent has an intent.", hint="Send a message instead.")
        agent.intent = intent or None
        agents.update(db, agent)
        agents.add_events(db, agent, [agents.Event("intent", intent)], store.now())
    return {"name": agent.name, "current_intent": intent}


def _mailbox_of(db: sa.Connection, address: str) -> str:
    if address == CHESSMASTER:
        return CHESSMASTER
    if agents.find(db, address) is None and (box := mailbox_of_person(db, address.removeprefix(PERSON_PREFIX))):
        return box
    agent = identity.require_agent(db, address)
    if not agent.has_workspace and agent.status not in agents.ACTIVE:
        cause = f"{address} has ended and its workspace is gone, so it would never read the message."
        raise ConflictError(cause, code="no_workspace")
    return agent.key


def _rows_that_fit(db: sa.Connection, query: sa.Select[Any]) -> list[sa.Row[Any]]:
    rows, room = [], MAX_MESSAGE_BYTES + _ENVELOPE_BYTES
    for row in db.execute(query.limit(_MAX_PER_REPLY)).all():
        room -= _json_size(row.text) + _ENVELOPE_BYTES
        if room < 0:
            break
        rows.append(row)
    return rows


def _unread_in(db: sa.Connection, box: str) -> int:
    return db.scalar(sa.select(sa.func.count()).where(messages.c.box == box, _UNREAD)) or 0


def _json_size(text: str) -> int:
    return len(json.dumps(text, ensure_ascii=False).encode()) - len('""')


def _as_mail(row: sa.Row[Any]) -> models.Mail:
    return {"from": row.sender, "message": row.text, "sent_at": iso_time(row.sent_at)}
