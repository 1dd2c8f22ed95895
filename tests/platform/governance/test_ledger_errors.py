import pytest

from fracta_platform.errors import PlatformError
from fracta_platform.governance.ledger import Ledger, parse_statuses
from fracta_platform.governance.revision import StrategyRevision


def error_of(call, *args):
    with pytest.raises(PlatformError) as raised:
        call(*args)
    return raised.value


def test_each_refusal_has_its_code_and_names_no_command_to_a_model(store):
    ledger = Ledger(store.now)
    with store.write() as db:
        assert error_of(ledger.restore, db, "hunt", "dana", "").code == "not_deprecated"
        ledger.deprecate(db, "hunt", "dana", "")
        assert error_of(ledger.deprecate, db, "hunt", "dana", "").code == "already_deprecated"
        refusal = error_of(ledger.promote, db, StrategyRevision("hunt", "1.0.0", "0" * 64), "dana", "")

    assert refusal.code == "strategy_deprecated"
    assert "fracta strategy restore hunt" in refusal.text("cli")
    assert "fracta" not in refusal.text("tool")
    assert error_of(parse_statuses, ["best"]).code == "unknown_status"
