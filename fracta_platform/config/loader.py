"""Reading fracta.yaml. `${VAR}` is replaced after parsing, so a value can never change the file's structure."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from fracta_platform.config.secrets import expand
from fracta_platform.config.settings import Config
from fracta_platform.errors import ConfigError
from fracta_strategies.errors import DefinitionError, Problem
from fracta_strategies.host import Location, YamlDocument, read_yaml

LISTEN_VARIABLES = {"gateway": "FRACTA_GATEWAY_LISTEN", "control_plane_api": "FRACTA_CONTROL_PLANE_LISTEN"}

_SECRET_KEYS = ("mcp_servers", "connections", "runtime.state", "agents.agent_runtimes")


def read_config(path: Path | None) -> tuple[Config, list[str]]:
    """The configuration and its warnings. With no file, the defaults."""
    if path is None:
        return _with_listen_overrides(Config()), []
    try:
        document = read_yaml(path)
        if unset := list(_replace_variables(document, document.data, ())):
            raise DefinitionError(unset)
        # Ignoring a mistyped policy would offer every tool.
        config, warnings = document.to_model(Config, secret=_SECRET_KEYS, strict="tool_policy")
    except DefinitionError as error:
        raise ConfigError(error.message) from None
    return _with_listen_overrides(config), [str(warning) for warning in warnings]


def _replace_variables(
    document: YamlDocument, value: Any, at: Location, seen: set[int] | None = None
) -> Iterator[Problem]:
    """Expand in place, and yield a problem for each unset variable. A YAML alias is visited once."""
    seen = set() if seen is None else seen
    if not isinstance(value, dict | list) or id(value) in seen:
        return
    seen.add(id(value))
    for key, item in list(value.items() if isinstance(value, dict) else enumerate(value)):
        here = (*at, key)
        if _may_hold_a_secret(here):
            continue
        yield from _replace_variables(document, item, here, seen)
        if isinstance(item, str):
            try:
                value[key] = expand(item, ".".join(map(str, here)))
            except ConfigError as error:
                yield document.problem(here, str(error))


def _may_hold_a_secret(at: Location) -> bool:
    """These keys are expanded on use, so only the process that needs a secret reads it."""
    match at:
        case ("mcp_servers", "servers", _, "local" | "remote") | ("agents", "agent_runtimes", _, "env"):
            return True
        case ("datasets", "s3", "access_key" | "secret_key"):
            return True
        case ("strategy", "broker_url") | ("connections", "falkordb", "url") | ("runtime", "state", "postgres", "dsn"):
            return True
    return False


def _with_listen_overrides(config: Config) -> Config:
    for section, variable in LISTEN_VARIABLES.items():
        if listen := os.environ.get(variable):
            endpoint = getattr(config, section)
            try:
                moved = type(endpoint)(**{**endpoint.model_dump(), "listen": listen})
            except ValidationError:
                raise ConfigError(f"{variable} must be a host and a port such as 127.0.0.1:8080.") from None
            config = config.model_copy(update={section: moved})
    return config
