"""examples/deploy, as far as it can be checked with no container engine."""

import json
import subprocess
from pathlib import Path

import yaml

from fracta_platform.config.project import load_project
from tests.support.kube import running_kube

DEPLOY = Path(__file__).parents[3] / "examples/deploy"
PARTS = [["service", part] for part in ("control-plane", "gateway", "runner", "worker")]


def config_of(text, folder):
    (folder / "fracta.yaml").write_text(text)
    project = load_project(folder)
    assert project.warnings == []
    return project.config


def test_a_real_api_server_accepts_every_manifest_with_no_pod_security_warning(tools, tmp_path):
    folder = DEPLOY / "kubernetes"
    files = yaml.safe_load((folder / "kustomization.yaml").read_text())["resources"]
    assert {*files, "kustomization.yaml"} == {path.name for path in folder.iterdir()}
    with running_kube(tools, tmp_path) as kube:
        made = {(each["kind"], each["metadata"]["name"]): each for file in files for each in kube.apply(folder / file)}

    pods = [each["spec"]["template"]["spec"] for (kind, _), each in made.items() if kind == "Deployment"]
    containers = [container for pod in pods for container in pod["containers"]]
    assert sorted(container["args"] for container in containers) == PARTS
    assert all(container["resources"]["limits"]["memory"] for container in containers)
    config = config_of(made["ConfigMap", "fracta"]["data"]["fracta.yaml"], tmp_path)
    services = {
        f"http://{name}:{each['spec']['ports'][0]['port']}" for (kind, name), each in made.items() if kind == "Service"
    }
    assert {config.gateway.url, config.control_plane_api.url} == services
    assert ("PersistentVolumeClaim", config.runtime.kubernetes.pvc) in made


def test_compose_reads_its_file_and_gives_each_part_only_the_secrets_that_it_needs(tools, tmp_path):
    program = tools / "kubernetes/bin/docker-compose"
    passwords = dict.fromkeys(["POSTGRES_PASSWORD", "FALKORDB_PASSWORD", "REDIS_PASSWORD"], "synthetic")
    printed = subprocess.check_output(
        [program, "config", "--format=json"], cwd=DEPLOY, env=passwords | {"HOME": str(tmp_path)}
    )

    parts = {name: each for name, each in json.loads(printed)["services"].items() if each["image"] == "fracta"}
    assert sorted(part["command"] for part in parts.values()) == PARTS
    config = config_of((DEPLOY / "fracta.yaml").read_text(), tmp_path)
    assert set(parts["gateway"]["environment"]) == config.secret_variables()
    assert [list(parts[name].get("environment", {})) for name in ("runner", "worker")] == [[], ["BROKER_URL"]]
