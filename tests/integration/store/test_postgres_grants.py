"""The queries behind a strategy's access, on PostgreSQL."""

import pytest

from fracta_platform.errors import ConflictError
from fracta_platform.governance.approvals import is_approved, last_promoted
from fracta_platform.governance.authorship import ModelMerge, is_models
from fracta_platform.governance.ledger import Ledger
from fracta_platform.governance.revision import StrategyRevision

FIRST, SECOND = StrategyRevision("s", "1", "a"), StrategyRevision("s", "2", "b")


def test_the_last_promoted_code_is_kept_and_earlier_code_stays_approved(store):
    with store.write() as db:
        for revision in (FIRST, SECOND):
            Ledger(store.now).promote(db, revision, "dana", "", {"data": revision.version.encode() + b"\0\xff"})
        assert (is_approved(db, FIRST), last_promoted(db, "s")) == (True, ("b", {"data": b"2\0\xff"}))


def test_a_refused_merge_takes_back_only_its_own_marks(project, store):
    earlier, later = (project.root / "strategies" / name / "strategy.py" for name in ("earlier", "later"))
    ModelMerge(project, store).mark([earlier])
    merge = ModelMerge(project, store)
    merge.mark([earlier, later])
    with pytest.raises(ConflictError), merge.recording():
        raise ConflictError("It conflicts.", code="merge_conflict")
    with store.read() as db:
        assert [is_models(db, project, FIRST, name) for name in ("earlier", "later")] == [True, False]
