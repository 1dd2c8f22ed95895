"""`.fracta/progress.md`: the swarm at a glance, for an editor's preview pane."""

import re
from operator import itemgetter

from fracta_platform.agents.swarm import Swarm
from fracta_platform.agents.views import list_agents
from fracta_platform.util.files import read_if_exists, write_private
from fracta_strategies.host import visible

_MARKUP = re.compile(r"[\\|`*\[\]<>&~]")
_COLUMNS = {"Agent": "name", "Status": "status", "Intent": "current_intent", "Reason": "reason"}


def write_progress(swarm: Swarm) -> None:
    cells = map(itemgetter(*_COLUMNS.values()), list_agents(swarm.store))
    rows = [[_escape(cell or "") for cell in row] for row in cells]
    table = "\n".join(f"| {' | '.join(row)} |" for row in [list(_COLUMNS), ["---"] * len(_COLUMNS), *rows])
    text, path = f"# Agents\n\n{table}", swarm.project.state_dir / "progress.md"
    if read_if_exists(path) != text:
        write_private(path, text + "\n")


def _escape(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", visible(" ".join(text.split())))
