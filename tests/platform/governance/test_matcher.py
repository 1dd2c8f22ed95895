import pytest

from fracta_platform.governance.matcher import MatchArguments, MatchCandidate, best_matches, no_match
from fracta_platform.governance.revision import TrustStats
from fracta_platform.governance.rules import Status
from fracta_strategies.definition.contract import Contract
from fracta_strategies.definition.discovery import Roots, scan

LOGINS = Contract.model_validate(
    {
        "name": "login-spray",
        "description": "One password tried on many accounts.",
        "tags": ["auth", "Detection"],
        "requires": {"sources": ["okta"], "tables": {"logins": {"columns": {"ip": {"semantic": "source_ip"}}}}},
    }
)


def ranked(wanted, contracts, all_stats):
    return best_matches(wanted, list(map(MatchCandidate, contracts, all_stats)))


def named(name):
    return LOGINS.model_copy(update={"name": name})


@pytest.mark.parametrize(
    ("wanted", "score"),
    [
        ({"tags": ["AUTH", "detection"]}, 0.3),
        ({"semantics": ["source_ip"]}, 0.5),
        ({"sources": ["okta"]}, 0.2),
        ({"tags": ["auth", "dns"], "semantics": ["source_ip"], "sources": ["zeek"]}, 0.65),
        ({"query": "find the logins"}, 1),
        ({"query": "password spray"}, 0.75),
        ({"query": "beacon", "tags": ["auth"]}, 0.15),
    ],
)
def test_the_score_is_the_weighted_overlap(wanted, score):
    assert [match["score"] for match in ranked(MatchArguments(**wanted), [LOGINS], [TrustStats()])] == [score]


@pytest.mark.parametrize("wanted", [{"tags": ["dns"]}, {"query": "on the"}, {"query": "?"}])
def test_a_strategy_with_nothing_in_common_is_no_match(wanted):
    assert ranked(MatchArguments(**wanted), [LOGINS], [TrustStats()]) == []


def test_a_composite_score_scales_the_overlap_and_is_among_the_reasons():
    [match] = ranked(MatchArguments(semantics=["source_ip"]), [LOGINS], [TrustStats(composite_score=0.8)])
    assert (match["score"], match["reasons"]) == (0.4, ["semantics: source_ip", "composite score: 0.80"])


def test_the_best_five_come_in_order_of_score_and_then_of_name():
    all_stats = [TrustStats(composite_score=score) for score in (0.5, 0.5, 0.5, 0.5, 0.5, 0.9)]
    found = ranked(MatchArguments(tags=["auth"]), [named(name) for name in "edcbaz"], all_stats)
    assert [match["name"] for match in found] == list("zabcd")


@pytest.mark.parametrize(
    ("intent", "statuses"),
    [
        ("explore", ["deprecated", "exploratory", "promoted", "validated"]),
        ("recommend", ["promoted", "validated"]),
        ("auto_execute", ["promoted"]),
    ],
)
def test_the_intent_says_which_statuses_may_match(intent, statuses):
    found = ranked(
        MatchArguments(tags=["auth"], intent=intent), list(map(named, Status)), list(map(TrustStats, Status))
    )
    assert [match["status"] for match in found] == statuses


def test_a_plain_question_finds_the_librarys_strategy_for_it():
    contracts = [definition.contract for definition in scan(Roots(library=True))]
    found = ranked(MatchArguments(query="Who is brute forcing our logins?"), contracts, [TrustStats()] * len(contracts))
    assert found[0]["name"] == "login-brute-force"


@pytest.mark.parametrize("query", ["spraying", "sprayed", "account", "tries", "auth", "IPs"])
def test_a_word_is_found_in_any_of_its_forms(query):
    assert ranked(MatchArguments(query=query), [LOGINS], [TrustStats()])


def test_a_word_counts_less_the_further_it_is_from_the_name():
    candidates = [
        MatchCandidate(named("a"), TrustStats(), readme="Reads Zeek's logs."),
        MatchCandidate(named("b"), TrustStats(), log_types=["zeek"]),
        MatchCandidate(named("zeek-hunt"), TrustStats()),
    ]
    found = best_matches(MatchArguments(query="zeek"), candidates)
    assert [(match["name"], match["score"]) for match in found] == [("zeek-hunt", 1), ("b", 0.4), ("a", 0.2)]
    assert found[2]["reasons"] == ["words in README: zeek"]


def test_no_match_says_when_only_the_intent_stood_in_the_way():
    wanted = MatchArguments(query="spray", intent="recommend")
    assert "intent explore" in no_match(wanted, [MatchCandidate(LOGINS, TrustStats())])["next"]
