"""The backend that `runtime.backend` names."""

from fracta_platform.control_plane.backends.base import Backend
from fracta_platform.control_plane.backends.cluster import ClusterBackend
from fracta_platform.control_plane.backends.local import LocalBackend
from fracta_platform.gateway.registry import Registry
from fracta_platform.project import Project
from fracta_platform.store.database import Store


def open_backend(project: Project, store: Store) -> Backend:
    if project.config.runtime.backend == "kubernetes":
        return ClusterBackend(project)
    return LocalBackend(project, Registry(project, store).secret_variables)
