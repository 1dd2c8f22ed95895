"""What every task is told, whether it runs a strategy or a query."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import sqlalchemy as sa

from fracta_platform.auth.roles import Caller
from fracta_platform.auth.tokens import mint_run_token
from fracta_platform.config.project import Project
from fracta_platform.runner.pool import MAX_WAIT_SECONDS, START_SECONDS, limits_of
from fracta_platform.runs import sessions
from fracta_platform.runs.sessions import Session


@dataclass(frozen=True)
class TaskStarter:
    project: Project
    secret_files: Callable[[], list[str]]

    def begin(self, db: sa.Connection, caller: Caller, session: Session, now: float) -> dict[str, Any]:
        """Marks the session as running, and gives the members of its `BaseTask`, with a token of its own."""
        settings, gateway = self.project.config.strategy, self.project.config.gateway
        sessions.set_state(db, session, "staging", now)
        expires_at = now + MAX_WAIT_SECONDS + START_SECONDS + settings.timeout
        return {
            "caller": session.owner,
            "session_id": session.id,
            "params": session.params,
            "now": session.now,
            "limits": limits_of(settings),
            "gateway_url": gateway.local_url if settings.executor == "local" else gateway.base_url,
            "token": mint_run_token(db, replace(caller, owner=session.owner), session.id, expires_at),
            "data_dirs": settings.data_dirs,
            "secret_files": self.secret_files(),
        }
