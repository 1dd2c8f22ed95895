"""The agent tools on the gateway."""

from fracta_platform.agents.tools import gateway_tools
from fracta_platform.proxy.extension import Extension, Gateway


def extension(gateway: Gateway) -> Extension:
    return Extension(tools=gateway_tools(gateway.store, gateway.project))
