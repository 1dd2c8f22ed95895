"""Stands in for a cluster's scheduler and kubelet: it runs each pod's own command and environment as a process.

There is no container. A mount is a folder, whose path takes the place of the mount's in the command. The image is this
Python, or else one that cannot be pulled.
"""

import base64
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from fracta_platform.util.processes import ProcessId, end_group

IMAGE = "fracta:test"
CORE = "/api/v1/namespaces/fracta"


class Kubelet:
    def __init__(self, kube, folder, claims):
        self.kube, self.folder, self.claims = kube, folder, claims
        self.closed = threading.Event()

    def serve(self):
        pods = {}
        with ThreadPoolExecutor(8) as pool:
            while not self.closed.wait(0.1):
                for pod in self.kube.ok("GET", f"{CORE}/pods")["items"]:
                    if pod["metadata"]["uid"] not in pods:
                        pods[pod["metadata"]["uid"]] = pool.submit(self._keep, pod["metadata"]["name"], pod["spec"])
        for kept in pods.values():
            kept.result()

    def _keep(self, name, spec):
        binding = {"metadata": {"name": name}, "target": {"name": "node"}}
        if not self.kube.http.post(f"{CORE}/pods/{name}/binding", json=binding).is_success:
            return  # It was deleted before it had a node.
        [container] = spec["containers"]
        if container["image"] != IMAGE:
            waiting = {"reason": "ImagePullBackOff", "message": f"Back-off pulling image {container['image']}"}
            self._report(name, container, "Pending", {"waiting": waiting})
        elif mounts := self._until_deleted(name, lambda: self._mounts(name, spec)):
            self._run(name, container, mounts, spec["terminationGracePeriodSeconds"])
        self._until_deleted(name, lambda: False)
        self.kube.http.delete(f"{CORE}/pods/{name}", params={"gracePeriodSeconds": 0})

    def _mounts(self, name, spec):
        """Each mount's folder, once all the pod's Secrets are there."""
        volumes = {}
        for volume in spec["volumes"]:
            if "secret" in volume:
                secret = self.kube.http.get(f"{CORE}/secrets/{volume['secret']['secretName']}")
                if not secret.is_success:
                    return None
                folder = volumes[volume["name"]] = self.folder / name / volume["name"]
                folder.mkdir(parents=True)
                for key, value in secret.json()["data"].items():
                    (folder / key).write_bytes(base64.b64decode(value))
            else:
                volumes[volume["name"]] = self.claims[volume["persistentVolumeClaim"]["claimName"]]
        mounts = spec["containers"][0]["volumeMounts"]
        folders = {mount["mountPath"]: volumes[mount["name"]] / mount.get("subPath", "") for mount in mounts}
        for folder in folders.values():
            folder.mkdir(parents=True, exist_ok=True)
        return folders

    def _run(self, name, container, mounts, grace):
        def outside(text):
            inside = next((path for path in mounts if Path(text).is_relative_to(path)), None)
            return str(mounts[inside] / Path(text).relative_to(inside)) if inside else text

        environment = {"PATH": f"{Path(sys.executable).parent}:{os.defpath}"}
        environment |= {each["name"]: outside(each["value"]) for each in container["env"]}
        log = self.folder / f"{name}.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                list(map(outside, container["command"])),
                cwd=outside(container["workingDir"]),
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        first = ProcessId.of(process.pid)
        self._report(name, container, "Running", {"running": {}})
        if not self._until_deleted(name, lambda: process.poll() is not None):
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(grace)
        end_group(first, grace=0)
        code = process.wait()
        ended = {"exitCode": code if code >= 0 else 128 - code, "reason": "Error" if code else "Completed"}
        if code and container["terminationMessagePolicy"] == "FallbackToLogsOnError":
            ended["message"] = log.read_text()[-2048:]
        self._report(name, container, "Failed" if code else "Succeeded", {"terminated": ended})

    def _report(self, name, container, phase, state):
        status = {"name": container["name"], "image": container["image"], "ready": phase == "Running", "state": state}
        self.kube.ok("PATCH", f"{CORE}/pods/{name}/status", {"status": {"phase": phase, "containerStatuses": [status]}})

    def _until_deleted(self, name, condition):
        while not self.closed.wait(0.1):
            pod = self.kube.http.get(f"{CORE}/pods/{name}")
            if pod.status_code == 404 or "deletionTimestamp" in pod.json()["metadata"]:
                break
            if value := condition():
                return value
        return None


@contextmanager
def running_kubelet(kube, folder, claims):
    """`claims` gives each PersistentVolumeClaim's folder."""
    kubelet = Kubelet(kube, folder, claims)
    with ThreadPoolExecutor(1) as pool:
        serving = pool.submit(kubelet.serve)
        try:
            yield kubelet
        finally:
            kubelet.closed.set()
    serving.result()
