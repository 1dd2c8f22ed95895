from dataclasses import replace

import pytest

from fracta_platform.errors import ConflictError
from fracta_platform.governance import history
from fracta_platform.governance.ledger import Ledger
from tests.support.governance import EDITION, finished

DAY = 86400


class Books:
    """A ledger, each of whose methods is called in a transaction of its own."""

    def __init__(self, store, auto_promote=True):
        self.store, self.ledger = store, Ledger(store.now, auto_promote)

    def __getattr__(self, method):
        def call(*arguments):
            with self.store.write() as db:
                return getattr(self.ledger, method)(db, *arguments)

        return call

    def play(self, runs, edition=EDITION, **how):
        """Records a success for each + and a failure for each -. Gives the first letter of the status after each."""
        statuses = ""
        for run in runs:
            self.record_run(edition, finished("execution" if run == "-" else None, **how))
            statuses += self.status(edition)[0]
        return statuses

    def changes(self):
        with self.store.read() as db:
            return [(each["event"], each["actor"], each["reason"]) for each in history.changes_of(db, EDITION.name)]


@pytest.fixture
def books(clock, store):
    return Books(store)


@pytest.mark.parametrize(
    ("runs", "statuses"),
    [
        ("+++++", "eeeev"),
        ("++++-", "eeeev"),
        ("--++++++++", "eeeeeeeeev"),
        ("+" * 20, "eeee" + "v" * 15 + "p"),
        ("-" + "+" * 19, "eeee" + "v" * 15 + "p"),
        ("--" + "+" * 38, "e" * 9 + "v" * 30 + "p"),
        ("+" * 21 + "-" * 10, "eeee" + "v" * 15 + "p" * 11 + "v"),
        ("+++++" + "-" * 20, "eeee" + "v" * 21),
    ],
    ids=["5 runs", "4 of 5", "8 of 10", "20 runs", "19 of 20", "38 of 40", "21 of 30 holds", "validated stays"],
)
def test_each_change_comes_exactly_at_its_threshold(books, runs, statuses):
    assert books.play(runs) == statuses


@pytest.mark.parametrize(("seconds", "status", "score"), [(180, "p", 0.7), (180.1, "v", 0.69996)])
def test_a_slow_strategy_is_promoted_only_at_a_score_of_seven_tenths(books, seconds, status, score):
    assert books.play("+" * 20, seconds=seconds)[-1] == status
    assert books.stats(EDITION).composite_score == pytest.approx(score, abs=1e-5)


def test_scores_look_at_the_last_fifty_runs_only(books):
    books.play("-" * 10 + "+" * 49)
    assert books.stats(EDITION).reliability == 49 / 50
    books.play("+")
    assert (books.stats(EDITION).reliability, books.stats(EDITION).run_count) == (1, 60)


@pytest.mark.parametrize(
    "run",
    [
        {"failed_in": "resolution"},
        {"failed_in": "staging"},
        {"partial": True},
        {"failed_in": "execution", "partial": True},
        {"uncounted_reason": "no graph"},
    ],
)
def test_a_run_that_says_nothing_about_the_strategy_is_not_counted(books, run):
    books.play("++++")
    before = books.stats(EDITION)
    books.record_run(EDITION, finished(**run))
    assert books.stats(EDITION) == before


@pytest.mark.parametrize("change", [{"code_sha256": "code-b"}, {"binding_sha256": "binding-b"}, {"name": "other"}])
def test_trust_belongs_to_the_bytes_and_comes_back_with_them(books, change):
    books.promote(EDITION, "dana", "")
    assert books.statuses([replace(EDITION, **change), EDITION]) == ["exploratory", "promoted"]


def test_nothing_is_promoted_automatically_when_that_is_switched_off(clock, store):
    assert Books(store, auto_promote=False).play("+" * 25)[-1] == "v"


def test_what_an_author_created_rises_no_further_than_validated_even_after_an_edit(books):
    books.record_created(EDITION, "dana")
    assert books.play("+" * 25)[-1] == "v"
    assert books.play("+" * 25, replace(EDITION, code_sha256="code-b"))[-1] == "v"
    assert books.stats(EDITION).created_by == "dana"


def test_a_strategy_retires_thirty_days_after_its_last_run_to_the_second(books, clock):
    books.deprecate(EDITION.name, "dana", "use count-sign-ins")
    clock.advance(30 * DAY - 1)
    assert "deprecated (use count-sign-ins)" in books.admit(EDITION)[0]
    clock.advance(30 * DAY - 1)
    assert books.status(EDITION) == "deprecated"
    clock.advance(1)
    assert books.statuses([EDITION, replace(EDITION, code_sha256="code-b")]) == ["retired", "retired"]
    with pytest.raises(ConflictError, match="count-logins is retired"):
        books.admit(EDITION)
    with pytest.raises(ConflictError, match="fracta strategy restore count-logins"):
        books.promote(EDITION, "dana", "")


def test_a_promoted_strategy_warns_when_it_calls_one_that_is_not(books):
    caller = replace(EDITION, name="triage")
    assert books.admit(EDITION, caller) == []
    books.promote(caller, "dana", "")
    assert books.admit(EDITION, caller) == ["triage is promoted, but calls count-logins, which is exploratory."]
    books.promote(EDITION, "dana", "")
    assert books.admit(EDITION, caller) == []


def test_every_change_is_recorded_with_who_and_why(books, clock):
    books.play("+++++")
    books.promote(EDITION, "dana", "reviewed")
    books.play("---")
    books.deprecate(EDITION.name, "dana", "flaky")
    clock.advance(31 * DAY)
    books.restore(EDITION.name, "erin", "mended upstream")
    assert books.status(EDITION) == "validated"
    assert books.changes() == [
        ("validated", "(automatic)", "5 runs, reliability 1.00, score 0.99"),
        ("promoted", "dana", "reviewed"),
        ("demoted", "(automatic)", "8 runs, reliability 0.62, score 0.77"),
        ("deprecated", "dana", "flaky"),
        ("retired", "(automatic)", "no run in 30 days"),
        ("restored", "erin", "mended upstream"),
    ]
