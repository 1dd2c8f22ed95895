"""Where the knowledge graph is. Look it up on each use, because the embedded server starts and stops."""

from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path

from fracta_platform.config.project import Project
from fracta_platform.config.secrets import expand
from fracta_platform.util.files import read_if_exists


@dataclass(frozen=True)
class GraphLocation:
    url: str = field(repr=False)
    name: str
    embedded: bool


def locate_graph(project: Project) -> GraphLocation | None:
    """The configured server, else the embedded one while it runs. None where the graph is off or not started."""
    settings = project.config.connections.falkordb
    if not settings.enabled:
        return None
    url = expand(settings.url) if settings.url else read_if_exists(embedded_url_file(project))
    return GraphLocation(url, settings.graph_name, embedded=not settings.url) if url else None


def embeds_graph(project: Project) -> bool:
    """Whether `fracta up` starts a graph server of its own."""
    settings = project.config.connections.falkordb
    return settings.enabled and not settings.url and find_spec("falkordb_bin") is not None


def embedded_url_file(project: Project) -> Path:
    return project.state_path("graph.url")
