from fracta_platform.apps.gateway import Extension
from fracta_platform.knowledge.inventory_sync import InventorySync
from fracta_platform.knowledge.service import GraphService
from fracta_platform.knowledge.tools import graph_tools
from tests.support.gateway import running_gateway


async def no_strategies():
    return []


def graph_gateway(project, list_strategies=no_strategies):
    """A gateway with the graph's tools alone, which needs no runner."""

    def graph_only(gateway):
        service = GraphService(project, InventorySync(project, gateway.backends, list_strategies))
        return Extension(tools=graph_tools(service), lifespan=service.running)

    return running_gateway(project, [graph_only])
