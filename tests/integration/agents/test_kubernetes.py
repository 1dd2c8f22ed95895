"""Agents as Jobs, against a real API server and Job controller, with no more rights than the shipped role gives."""

import base64
import json
import tarfile
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest

from fracta_platform.agents.executors.kube_api import KubeApi
from fracta_platform.agents.executors.kubernetes import KubernetesExecutor
from fracta_platform.errors import ConfigError, UnavailableError
from tests.integration.agents.kubelet import CORE, IMAGE, running_kubelet
from tests.support.kube import Kube, running_kube
from tests.support.swarm import running_swarm, swarm_project, until
from tests.support.waiting import eventually, free_port

MANIFESTS = Path(__file__).parents[3] / "examples/deploy/kubernetes"
JOBS = "/apis/batch/v1/namespaces/fracta/jobs"
SETTINGS = {
    "image": IMAGE,
    "pvc": "workspaces",
    "service_account": "agents",
    "resources": {"limits": {"memory": "1Gi"}},
    "labels": {"team": "soc"},
    "node_selector": {"pool": "agents"},
    "tolerations": [{"key": "agents", "operator": "Exists"}],
    "job_ttl_seconds": 60,
}


@pytest.fixture(scope="module")
def kube(tools, tmp_path_factory):
    with running_kube(tools, tmp_path_factory.mktemp("kube"), controllers=True) as kube:
        kube.apply(MANIFESTS / "namespace.yaml")
        kube.apply(MANIFESTS / "rbac.yaml")
        strictest = {"pod-security.kubernetes.io/enforce": "restricted"}
        kube.ok("PATCH", CORE, {"metadata": {"labels": strictest}})
        kube.create({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "agents"}})
        yield kube


@pytest.fixture
def start(kube, tmp_path, monkeypatch):
    """Starts a control plane and a gateway, and a node that has the control plane's `.worktrees` as its volume."""
    root = tmp_path / "project"
    with ExitStack() as stack:

        def starting(account="fracta-control-plane", volume=root / ".worktrees", **changed):
            monkeypatch.setenv("KUBECONFIG", str(kube.kubeconfig_for(account)))
            runtime = {"backend": "kubernetes", "kubernetes": SETTINGS | changed}
            stack.enter_context(running_kubelet(kube, tmp_path, {"workspaces": volume}))
            return stack.enter_context(running_swarm(swarm_project(root, runtime=runtime)))

        yield starting


def objects(kube):
    return [each for path in (JOBS, f"{CORE}/pods", f"{CORE}/secrets") for each in kube.ok("GET", path)["items"]]


def test_a_job_is_created_followed_to_its_end_resumed_and_deleted(kube, start):
    swarm = start()
    agent = swarm.spawn_held("Scout_", "echo begun; echo found > report; echo talk > ~/conversation")
    job, pod, secret = objects(kube)
    turn = json.loads(base64.b64decode(secret["data"]["turn.json"]))
    assert turn["variables"]["FRACTA_GATEWAY_TOKEN"] == agent.token
    assert agent.token not in json.dumps([job, pod])
    assert (pod["metadata"]["labels"]["team"], job["spec"]["ttlSecondsAfterFinished"]) == ("soc", 60)
    assert (pod["spec"]["serviceAccountName"], pod["spec"]["nodeSelector"]) == ("agents", {"pool": "agents"})
    assert SETTINGS["tolerations"][0] in pod["spec"]["tolerations"]
    assert pod["spec"]["containers"][0]["resources"]["limits"] == {"memory": "1Gi"}
    assert [volume["name"] for volume in pod["spec"]["volumes"]] == ["workspaces", "turn"]

    agent.tool("fracta_send", to="chessmaster", message="from a pod")
    assert swarm.inbox() == [("Scout_", "from a pod")]
    assert (eventually(lambda: swarm.log("Scout_")), swarm.agent("Scout_")["status"]) == ("begun\n", "running")
    swarm.release("Scout_")
    assert swarm.ended("Scout_")["status"] == "completed"
    assert objects(kube) == []

    swarm.say("Scout_", "cat report ~/conversation; exit 3")
    assert swarm.ended("Scout_")["reason"] == "It exited with code 3: talk"
    assert swarm.log("Scout_") == "begun\nfound\ntalk\n"
    assert "plain directory" in swarm.refused(409, "POST", "/agents/Scout_/merge")


def test_a_kill_ends_the_pod_and_then_archives_the_workspace(kube, start, tmp_path):
    swarm = start()
    swarm.spawn_held("doomed", f"echo $$ > {tmp_path}/pid; trap 'echo x > last-words; exit 1' TERM")
    killed = swarm.kill("doomed")
    assert (killed["status"], objects(kube)) == ("stopped", [])
    assert not psutil.pid_exists(int((tmp_path / "pid").read_text()))
    with tarfile.open(*killed["saved"]) as archive:
        assert "doomed/last-words" in archive.getnames()
    assert not list((swarm.root / ".worktrees").glob("**/doomed/[!0-9]*"))


def test_a_start_that_was_cut_short_before_its_secret_is_finished_later(kube, start, monkeypatch):
    create, cuts = KubeApi.create, ["secrets"]

    def unreliable(api, resource, manifest):
        if resource in cuts:
            raise UnavailableError(f"no {cuts.pop()} just now")
        return create(api, resource, manifest)

    monkeypatch.setattr(KubeApi, "create", unreliable)
    swarm = start()
    swarm.run("patient", "echo once >> runs; cat runs")
    assert (swarm.log("patient"), cuts) == ("once\n", [])


def test_an_evicted_agent_fails_keeps_its_output_and_is_not_run_again(kube, start, tmp_path):
    swarm = start()
    swarm.spawn("evicted", f"echo run >> {tmp_path}/runs; echo so far; {until(tmp_path / 'never')}")
    eventually(lambda: swarm.log("evicted"))
    kube.ok("DELETE", f"{CORE}/pods/{objects(kube)[1]['metadata']['name']}")
    assert "code 143" in swarm.ended("evicted")["reason"]
    assert swarm.log("evicted").startswith("so far\n")
    assert ((tmp_path / "runs").read_text(), objects(kube)) == ("run\n", [])


@pytest.mark.parametrize(
    ("changed", "words"),
    [
        ({"image": "missing:1"}, "ImagePullBackOff). Back-off pulling image missing:1"),
        ({"tolerations": [{"kee": "x"}]}, "kee"),
        ({"volume": "elsewhere"}, "Mount runtime.kubernetes.pvc at"),
    ],
)
def test_an_agent_that_cannot_start_fails_with_the_reason_and_leaves_nothing(kube, start, tmp_path, changed, words):
    swarm = start(**{key: tmp_path / value if key == "volume" else value for key, value in changed.items()})
    swarm.spawn("unlucky")
    assert words in swarm.ended("unlucky")["reason"]
    assert objects(kube) == []


def test_without_the_role_a_spawn_is_refused_in_the_api_servers_words(start):
    swarm = start(account="agents")
    assert 'cannot get resource "jobs"' in swarm.refused(400, "POST", "/agents", {"task": "a"})
    assert swarm.agents() == {}


def test_a_cluster_that_is_not_named_or_does_not_answer_is_a_clear_error(kube, tmp_path, monkeypatch):
    project = swarm_project(tmp_path, runtime={"backend": "kubernetes", "kubernetes": SETTINGS})
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "missing"))
    with pytest.raises(ConfigError, match="no cluster was found"):
        KubernetesExecutor(project)
    monkeypatch.setenv("KUBECONFIG", str(Kube(kube.folder, free_port()).kubeconfig("nowhere", "none")))
    with pytest.raises(UnavailableError, match="did not answer"):
        KubernetesExecutor(project).check()
