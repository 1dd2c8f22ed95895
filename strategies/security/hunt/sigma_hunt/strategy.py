"""Sigma rules on raw logs, with an account of the rules that had nothing to read."""

from typing import Any

from fracta_strategies import Strategy, StrategyContext, clause, conclude, match_sigma_rules, step

EXAMPLES = 3
DETAILED_FINDINGS = 5  # Later ones have one example, so that the answer stays small.
MIN_EVALUATED_SHARE = 0.5
SEVERITIES = {"critical": "high", "high": "high", "medium": "medium", "low": "low", "informational": "low"}


class SigmaHunt(Strategy):
    @step("Run the rules")
    def matches(self, ctx: StrategyContext) -> dict[str, Any]:
        rule, limit = ctx.params.get("rule"), ctx.params["limit"]
        examples = limit if rule else EXAMPLES
        found = match_sigma_rules(
            ctx, "events", min_level=ctx.params["min_level"], rule=rule, limit=limit, examples=examples
        )
        for finding in found["findings"][DETAILED_FINDINGS:]:
            del finding["examples"][1:]
        return found

    @step("Weigh the findings and the coverage")
    def report(self, ctx: StrategyContext, matches: dict[str, Any]) -> dict[str, Any]:
        clauses: dict[str, list[str | None]] = {"high": [], "medium": [], "low": []}
        for level, count in matches["rules_matched"].items():
            first = next((each for each in matches["findings"] if each["level"] == level), None)
            named = ", such as {title}" if count > 1 else ": {title}"
            text = clause(count, f"{level} rule", "with matches" + (named if first else ""), first)
            clauses[SEVERITIES[level]].append(text)
        coverage, events = matches["coverage"], ctx.receipt("events")["rows"]
        rules, evaluated = coverage["rules"], coverage["evaluated"]
        is_thin = evaluated < MIN_EVALUATED_SHARE * rules
        gaps = [
            None if rules else "anything, since no rule is at min_level or above",
            clause((rules - evaluated) * is_thin, "rule", f"of {rules:,}, for the reasons in coverage"),
            clause(coverage["records_without_source"], "record", "of no known log source"),
        ]
        searched = "the one event" if events == 1 else f"the {events:,} events"
        clear = f"No rule matched. {evaluated:,} of {rules:,} had all their fields in {searched}."
        return {**conclude(ctx, **clauses, gaps=gaps, clear=clear), "events": events, **matches}
