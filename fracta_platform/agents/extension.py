"""The swarm's tools on the gateway. What needs a control plane is passed on to one, under the caller's own token."""

from fracta_platform.agents.tools import lifecycle_tools, store_tools
from fracta_platform.auth.roles import Caller
from fracta_platform.proxy.extension import Extension, Gateway
from fracta_platform.server.api_client import Client, segment


def extension(gateway: Gateway) -> Extension:
    def api(caller: Caller) -> Client:
        return Client(gateway.project.control_plane_url, caller.token)

    relayed = lifecycle_tools(
        spawn=lambda caller, given: api(caller).post("/agents", given.model_dump()),
        say=lambda caller, given: api(caller).post(f"/agents/{segment(given.name)}/say", {"message": given.message}),
        merge=lambda caller, given: api(caller).post(f"/agents/{segment(given.name)}/merge"),
        kill=lambda caller, given: api(caller).delete(f"/agents/{segment(given.name)}", keep_files=given.keep_files),
    )
    return Extension(tools=[*store_tools(gateway.store), *relayed])
