"""Whatever happens, in whatever order, a strategy becomes promoted only by an operator or by earning it."""

from collections import Counter, defaultdict
from contextlib import suppress
from fractions import Fraction
from statistics import median

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from fracta_platform.errors import ConflictError
from fracta_platform.governance.ledger import Ledger
from fracta_platform.governance.revision import StrategyRevision
from tests.support.fixtures import Clock
from tests.support.governance import finished

DAY = 86400
EDITIONS = [
    StrategyRevision("a", "1", "x"),
    StrategyRevision("a", "2", "y"),
    StrategyRevision("a", "1", "x", "bound"),
    StrategyRevision("b", "1", "x"),
]
editions, names = st.sampled_from(EDITIONS), st.sampled_from("ab")


class Lifecycle(RuleBasedStateMachine):
    """The rules are stated here a second time, in exact fractions and over the whole history."""

    def __init__(self, store, seen):
        super().__init__()
        self.clock, self.seen, self.db = Clock(), seen, store.engine.connect()
        self.db.exec_driver_sql("BEGIN")
        self.earned, self.counted = defaultdict(lambda: "exploratory"), defaultdict(list)
        self.created, self.idle_since = set(), {}

    def teardown(self):
        self.db.close()

    def expected(self, edition):
        if edition.name in self.idle_since:
            return "retired" if self.clock() - self.idle_since[edition.name] >= 30 * DAY else "deprecated"
        return self.earned[edition]

    @initialize(auto_promote=st.sampled_from([True, True, False]))
    def configure(self, auto_promote):
        self.ledger = Ledger(self.clock, auto_promote)

    @rule(
        edition=editions,
        times=st.sampled_from([1, 4, 19]),
        failed_in=st.sampled_from([None, None, None, "execution", "staging"]),
        seconds=st.sampled_from([1, 180, 600]),
        partial=st.sampled_from([False, False, False, True]),
    )
    def run(self, edition, times, failed_in, seconds, partial):
        try:
            self.ledger.admit(self.db, edition)
        except ConflictError:
            assert self.expected(edition) == "retired"
            self.seen["refused"] += 1
            return
        assert self.expected(edition) != "retired"
        if edition.name in self.idle_since:
            self.idle_since[edition.name] = self.clock()
        for _ in range(times):
            run = finished(failed_in, seconds=seconds, partial=partial)
            self.ledger.record_run(self.db, edition, run)
            self.ledger.record_run(self.db, edition, run)
            if failed_in != "staging" and not partial:
                self.count(edition, failed_in is None, seconds)

    @rule(edition=editions, times=st.sampled_from([19, 20]))
    def run_well(self, edition, times):
        self.run(edition, times, None, 1, False)

    @rule(edition=editions, times=st.sampled_from([1, 9]))
    def disappoint(self, edition, times):
        self.promote(edition)
        self.run(edition, times, "execution", 1, False)

    def count(self, edition, succeeded, seconds):
        self.counted[edition].append((succeeded, Fraction(seconds)))
        runs, window = len(self.counted[edition]), self.counted[edition][-50:]
        reliability = Fraction(sum(good for good, _ in window), len(window))
        score = Fraction(6, 10) * reliability + Fraction(4, 10) / (1 + median(took for _, took in window) / 60)
        free = self.ledger.auto_promote and edition.name not in self.created and edition.name not in self.idle_since
        if self.earned[edition] == "exploratory" and runs >= 5 and reliability >= Fraction(8, 10):
            self.earned[edition] = "validated"
        proven = runs >= 20 and reliability >= Fraction(95, 100) and score >= Fraction(7, 10)
        if self.earned[edition] == "validated" and proven:
            self.earned[edition] = "promoted" if free else "validated"
            self.seen["earned" if free else "held back"] += 1
        if self.earned[edition] == "promoted" and not succeeded and reliability < Fraction(7, 10):
            self.earned[edition] = "validated"
            self.seen["demoted"] += 1

    @rule(edition=editions)
    def promote(self, edition):
        with suppress(ConflictError):
            self.ledger.promote(self.db, edition, "operator", "")
        if edition.name not in self.idle_since:
            self.earned[edition] = "promoted"

    @rule(edition=editions)
    def create(self, edition):
        self.ledger.record_created(self.db, edition, "author")
        self.created.add(edition.name)

    @rule(name=names)
    def deprecate(self, name):
        with suppress(ConflictError):
            self.ledger.deprecate(self.db, name, "operator", "")
        self.idle_since.setdefault(name, self.clock())

    @rule(edition=editions, seconds=st.sampled_from([30 * DAY - 1, 30 * DAY]))
    def abandon(self, edition, seconds):
        self.deprecate(edition.name)
        self.wait(seconds)
        self.run_well(edition, 1)

    @rule(name=names)
    def restore(self, name):
        with suppress(ConflictError):
            self.ledger.restore(self.db, name, "operator", "")
        self.idle_since.pop(name, None)

    @rule(seconds=st.sampled_from([1, 30 * DAY - 1, 30 * DAY]))
    def wait(self, seconds):
        self.clock.advance(seconds)

    @invariant()
    def agrees_with_the_rules(self):
        expected = [self.expected(edition) for edition in EDITIONS]
        assert [stats.status for stats in self.ledger.stats_of_all(self.db, EDITIONS)] == expected
        assert [self.ledger.status(self.db, edition) for edition in EDITIONS] == expected


def test_there_is_no_other_way_to_promoted(store):
    seen = Counter()
    run_state_machine_as_test(
        lambda: Lifecycle(store, seen), settings=settings(max_examples=40, stateful_step_count=40)
    )
    assert seen.keys() == {"earned", "held back", "demoted", "refused"}
