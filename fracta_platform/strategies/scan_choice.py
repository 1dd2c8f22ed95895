"""Which strategies a scan may run. Only shipped ones, since they all share one process."""

from fracta_platform.governance.ledger import Ledger
from fracta_platform.governance.rules import Status
from fracta_platform.runner.task_messages import ScanChoice
from fracta_platform.store.database import Store
from fracta_platform.strategies.repository import StrategyRepository


async def choose_for_scan(store: Store, ledger: Ledger, repository: StrategyRepository) -> ScanChoice:
    strategies, choice = await repository.listing(), ScanChoice()
    for strategy, status in zip(strategies, await store.run_read(ledger.statuses, strategies), strict=True):
        if status in (Status.DEPRECATED, Status.RETIRED):
            choice.left_out[strategy.name] = f"It is {status}."
        elif strategy.entry.shipped:
            choice.strategies.append(strategy.name)
        elif strategy.contract.requires.event_kinds:
            choice.left_out[strategy.name] = "A scan runs only shipped strategies. Call strategy_run for this one."
    return choice
