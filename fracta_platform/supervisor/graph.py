"""The embedded FalkorDB as a part: it exits when its server fails, so that the supervisor restarts it."""

import signal
import sys

from fracta_platform.config.graph_location import embedded_url_file
from fracta_platform.config.project import Project
from fracta_platform.errors import UnavailableError
from fracta_platform.knowledge.watchdog import watch
from fracta_platform.util.files import published
from fracta_strategies.host import embedded_server


def serve(project: Project) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with embedded_server(project.state_dir / "graph") as url, published(embedded_url_file(project), url):
        raise UnavailableError(f"the FalkorDB server ended: {watch(url)}.")
