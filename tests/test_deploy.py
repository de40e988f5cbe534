"""The deployment files agree with their schemas and with the service's settings."""

import re
from pathlib import Path

import kubernetes_validate
import pytest
import yaml

from app.settings import Settings

ROOT = Path(__file__).parent.parent
KUBERNETES_VERSION = "1.35"
BYTES_OF_A_SCORE = 100  # in a JSON reply, with its probability and its share of the rest


@pytest.fixture
def manifest():
    return {part["kind"]: part for part in yaml.safe_load_all((ROOT / "deploy/kubernetes.yaml").read_text())}


@pytest.mark.parametrize("kind", ["Deployment", "Service", "HorizontalPodAutoscaler"])
def test_the_manifest_fits_the_kubernetes_schema(manifest, kind):
    kubernetes_validate.validate(manifest[kind], KUBERNETES_VERSION, strict=True)
    manifest[kind]["spec"]["misspelt"] = True
    with pytest.raises(kubernetes_validate.ValidationError):
        kubernetes_validate.validate(manifest[kind], KUBERNETES_VERSION, strict=True)


def test_the_service_reaches_the_pods_without_overriding_their_port(manifest):
    pod = manifest["Deployment"]["spec"]["template"]
    [container] = pod["spec"]["containers"]
    service = manifest["Service"]["spec"]
    assert service["selector"] == pod["metadata"]["labels"]
    assert container["ports"] == [
        {"name": service["ports"][0]["targetPort"], "containerPort": Settings.model_fields["port"].default}
    ]
    assert pod["spec"]["enableServiceLinks"] is False


def test_the_limits_of_a_pod_fit_its_memory_and_disk(manifest):
    """The memory was measured under these very limits, so raising one means measuring again."""
    [container] = manifest["Deployment"]["spec"]["template"]["spec"]["containers"]
    given = {each["name"].removeprefix("WINGSPAN_").lower(): each["value"] for each in container["env"]}
    settings, resources = Settings(**given), container["resources"]
    measured_under = {
        "body_bytes": 2**27,
        "unpacked_bytes": 2**28,
        "rows": 1e6,
        "scores": 1e7,
        "basis_cells": 5e7,
    }
    assert [name for name, most in measured_under.items() if getattr(settings, f"max_{name}") > most] == []

    peaks = re.findall(r"\| ([\d.]+) GiB \|", (ROOT / "docs/deploy.md").read_text())
    training, large, serving = map(float, peaks)
    memory = settings.workers * (settings.max_trainings * training + large + serving)
    assert 1.2 * memory <= int(resources["limits"]["memory"].removesuffix("Gi"))
    disk = settings.max_temporary_bytes + (settings.max_waiting + 1) * settings.max_scores * BYTES_OF_A_SCORE
    for kind in ("requests", "limits"):
        assert settings.workers * disk <= 2**30 * int(resources[kind]["ephemeral-storage"].removesuffix("Gi"))


def test_compose_publishes_on_loopback_alone():
    [service] = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"].values()
    assert [port.partition(":")[0] for port in service["ports"]] == ["127.0.0.1"]


@pytest.mark.parametrize("file", ["Dockerfile", "docker-compose.yml", "deploy/kubernetes.yaml"])
def test_every_variable_is_a_setting(file):
    named = {name.lower() for name in re.findall(r"WINGSPAN_(\w+)", (ROOT / file).read_text())}
    assert named
    assert named <= Settings.model_fields.keys()


def test_what_is_served_is_pinned_to_what_is_tested():
    serve, dev = (
        {line.partition(" ;")[0] for line in (ROOT / f"requirements/{name}.txt").read_text().splitlines()}
        for name in ("serve", "dev")
    )
    assert serve < dev
    assert all(re.fullmatch(r"[\w.-]+==[\w.]+", pin) for pin in dev)
