"""The backend that `runtime.backend` names."""

from fracta_platform.agents.executors.base import Executor
from fracta_platform.agents.executors.cluster import KubernetesExecutor
from fracta_platform.agents.executors.local import LocalExecutor
from fracta_platform.config.project import Project
from fracta_platform.proxy.registry import Registry
from fracta_platform.store.database import Store


def open_backend(project: Project, store: Store) -> Executor:
    if project.config.runtime.backend == "kubernetes":
        return KubernetesExecutor(project)
    return LocalExecutor(project, Registry(project, store).secret_variables)
