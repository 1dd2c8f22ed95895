"""A turn as a Job and a Secret, and what the status of that Job says about the turn. No I/O happens here."""

from dataclasses import dataclass
from pathlib import Path

from fracta_platform.agents.executors.base import TurnPhase, TurnState
from fracta_platform.agents.executors.kube_api import Object
from fracta_platform.agents.executors.turn import Turn
from fracta_platform.config.settings import Kubernetes
from fracta_platform.util.processes import GRACE_SECONDS

TURN_LABEL = "fracta/turn"
START_SECONDS = 600  # long enough for a cluster to add a node

_PROGRAM = ["python", "-P", "-m", "fracta_platform.agents.executors.pod"]
_CONTAINER = "agent"
_SECRET_FOLDER = "/run/fracta"
_SECRET_FILE = "turn.json"
_PERMANENT_FAILURES = ("ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull", "CreateContainerConfigError")


@dataclass(frozen=True)
class PodLayout:
    """The folders of the volume that a pod mounts, each at the same path as in the control plane, and its user."""

    volume: Path
    workspace: Path
    home: Path
    folder: Path
    user: int
    group: int

    @property
    def folders(self) -> list[Path]:
        return [self.workspace, self.home, self.folder]


def job_name(turn_id: str) -> str:
    return f"fracta-{turn_id}"


def job_for(turn: Turn, layout: PodLayout, config: Kubernetes) -> Object:
    """It holds nothing secret. It is never retried, since an agent may have acted already."""
    labels = config.labels | {
        "app.kubernetes.io/name": "fracta-agent",
        "fracta/agent": turn.agent[:63].rstrip("_-"),
        TURN_LABEL: turn.id,
    }
    pod = {
        "restartPolicy": "Never",
        "terminationGracePeriodSeconds": int(GRACE_SECONDS),
        "serviceAccountName": config.service_account,
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        "nodeSelector": config.node_selector,
        "tolerations": config.tolerations,
        "securityContext": {
            "runAsNonRoot": True,
            "runAsUser": layout.user,
            "runAsGroup": layout.group,
            "seccompProfile": {"type": "RuntimeDefault"},
        },
        "containers": [_container(layout, config)],
        "volumes": [
            {"name": "workspaces", "persistentVolumeClaim": {"claimName": config.pvc}},
            {"name": "turn", "secret": {"secretName": job_name(turn.id)}},
        ],
    }
    return {
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {"name": job_name(turn.id), "labels": labels},
        "spec": {
            "backoffLimit": 0,
            "activeDeadlineSeconds": int(turn.seconds) + START_SECONDS,
            "ttlSecondsAfterFinished": config.job_ttl_seconds,
            "template": {"metadata": {"labels": labels}, "spec": pod},
        },
    }


def secret_for(turn: Turn, job: Object) -> Object:
    """The Job owns it, so it goes when the Job does, and the control plane needs no right to read or delete Secrets."""
    name = job["metadata"]["name"]
    owner = {"apiVersion": "batch/v1", "kind": "Job", "name": name, "uid": job["metadata"]["uid"]}
    return {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": name, "labels": job["metadata"]["labels"], "ownerReferences": [owner]},
        "immutable": True,
        "stringData": {_SECRET_FILE: turn.to_json()},
    }


def state_of(job: Object, pods: list[Object], age: float) -> TurnState:
    """For a turn that has left no exit code in its folder. `age` is the Job's, in seconds."""
    status = pods[0].get("status", {}) if pods else {}
    container: Object = next((each for each in status.get("containerStatuses", []) if each["name"] == _CONTAINER), {})
    state = container.get("state", {})
    if status.get("phase") == "Failed" and status.get("reason"):
        return _failed("Its pod was ended", status)
    if ended := state.get("terminated"):
        if ended["exitCode"] == 0:
            return TurnState(TurnPhase.ENDED, 0)
        return _failed(f"Its pod exited with code {ended['exitCode']}", ended)
    if state.get("waiting", {}).get("reason") in _PERMANENT_FAILURES:
        return _failed("Its pod cannot start", state["waiting"])
    for condition in job.get("status", {}).get("conditions", []):
        if (condition["type"], condition["status"]) == ("Failed", "True"):
            return _failed("Its Job failed", condition)
    if age > START_SECONDS and status.get("phase", "Pending") == "Pending":
        unmet = [each for each in status.get("conditions", []) if each["status"] == "False"]
        why = state.get("waiting") or next(iter(unmet), {"message": "None was made. See the namespace's events."})
        return _failed(f"Its pod did not start within {START_SECONDS} s", why)
    return TurnState(TurnPhase.RUNNING)


def _container(layout: PodLayout, config: Kubernetes) -> Object:
    shared = [
        {"name": "workspaces", "mountPath": str(path), "subPath": str(path.relative_to(layout.volume))}
        for path in layout.folders
    ]
    return {
        "name": _CONTAINER,
        "image": config.image,
        "command": [*_PROGRAM, f"{_SECRET_FOLDER}/{_SECRET_FILE}", str(layout.folder)],
        "workingDir": str(layout.workspace),
        "env": [{"name": "HOME", "value": str(layout.home)}],
        "resources": config.resources,
        "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
        "terminationMessagePolicy": "FallbackToLogsOnError",
        "volumeMounts": [*shared, {"name": "turn", "mountPath": _SECRET_FOLDER, "readOnly": True}],
    }


def _failed(what: str, why: Object) -> TurnState:
    reason = f" ({why['reason']})" if why.get("reason") else ""
    return TurnState(TurnPhase.ENDED, error=f"{what}{reason}. {why.get('message', '')}".strip())
