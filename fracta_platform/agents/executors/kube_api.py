"""One namespace of the Kubernetes API, in plain JSON. The official client finds the cluster and signs the requests."""

import json
import os
from http import HTTPStatus
from pathlib import Path
from typing import Any

from fracta_platform.errors import ConfigError, UnavailableError
from fracta_strategies.errors import require_extra
from fracta_strategies.host import clip

_REQUEST_SECONDS = 15
_GROUPS = {"jobs": "/apis/batch/v1", "pods": "/api/v1", "secrets": "/api/v1"}

Object = dict[str, Any]


class KubeApi:
    """A permanent failure is a `ConfigError` with the API server's message, and a transient one `UnavailableError`."""

    def __init__(self, namespace: str) -> None:
        self._namespace = namespace
        self._client = _client()

    def create(self, resource: str, manifest: Object) -> Object | None:
        """None if there is one of that name already."""
        return self._request("POST", resource, "", HTTPStatus.CONFLICT, manifest, fieldValidation="Strict")

    def get(self, resource: str, name: str) -> Object | None:
        return self._request("GET", resource, f"/{name}", HTTPStatus.NOT_FOUND)

    def labelled(self, resource: str, label: str, value: str) -> list[Object]:
        return list((self._request("GET", resource, "", None, labelSelector=f"{label}={value}") or {})["items"])

    def delete(self, resource: str, name: str) -> None:
        """The object stays visible until everything that it owns is gone."""
        self._request("DELETE", resource, f"/{name}", HTTPStatus.NOT_FOUND, propagationPolicy="Foreground")

    def _request(
        self, method: str, resource: str, rest: str, tolerated: int | None, body: Object | None = None, **query: str
    ) -> Object | None:
        from kubernetes.client import ApiException
        from urllib3.exceptions import HTTPError

        request = self._client.param_serialize(
            method,
            f"{_GROUPS[resource]}/namespaces/{self._namespace}/{resource}{rest}",
            query_params=query,
            header_params={"Accept": "application/json", "Content-Type": "application/json"},
            body=body,
            auth_settings=["BearerToken"],
        )
        try:
            reply = self._client.call_api(*request, _request_timeout=_REQUEST_SECONDS)
            text = reply.read().decode(errors="replace")
        except (ApiException, HTTPError) as error:
            raise UnavailableError(f"The Kubernetes API did not answer: {clip(str(error), 500)}") from None
        if reply.status == tolerated:
            return None
        if reply.status < HTTPStatus.MULTIPLE_CHOICES:
            return dict(json.loads(text))
        transient = reply.status >= HTTPStatus.INTERNAL_SERVER_ERROR or reply.status == HTTPStatus.TOO_MANY_REQUESTS
        raise (UnavailableError if transient else ConfigError)(f"Kubernetes answered {reply.status}: {_message(text)}")


def _client() -> Any:
    """For the cluster in KUBECONFIG, else the one that this process runs in, else the one in ~/.kube/config."""
    require_extra("kubernetes", "cluster")
    from kubernetes import client, config

    settings, kubeconfig = client.Configuration(), os.environ.get("KUBECONFIG")
    try:
        if not kubeconfig and "KUBERNETES_SERVICE_HOST" in os.environ:
            config.load_incluster_config(settings)
        else:
            config.load_kube_config(kubeconfig or str(Path.home() / ".kube/config"), client_configuration=settings)
    except config.ConfigException as error:
        raise ConfigError(
            f"runtime.backend is kubernetes, but no cluster was found: {error}",
            hint="Run the control plane in a pod with a service account, or set KUBECONFIG.",
        ) from None
    return client.ApiClient(settings)


def _message(text: str) -> str:
    try:
        return clip(json.loads(text)["message"], 800)
    except (ValueError, LookupError, TypeError):
        return clip(text, 800)
