"""Taking up the agents of a project that has been moved or copied."""

import logging

from fracta_platform.agents.swarm import Swarm
from fracta_platform.errors import PlatformError
from fracta_platform.store import agents

logger = logging.getLogger(__name__)


def adopt_workspaces(swarm: Swarm) -> None:
    """Record where each workspace is now. Opening one also links it to this project's repository."""
    with swarm.store.read() as db:
        found = agents.select(db, agents.agents.c.has_workspace)
    for agent in filter(swarm.sees, found):
        try:
            if (path := str(swarm.workspace(agent).path)) != agent.workspace:
                with swarm.store.write(agents.LOCK) as db:
                    db.execute(agents.agents.update().where(agents.agents.c.id == agent.id).values(workspace=path))
        except (PlatformError, OSError) as error:
            logger.warning("the workspace of %s cannot be used: %s", agent.name, error)
