"""beacon-hunt, dns-conn-correlate and indicator-enrich, joined into one list of what to open first."""

from typing import Any

from fracta_strategies import Strategy, StrategyContext, clause, conclude, step

PRIORITIES = ["high", "medium", "low"]
STEADY, UNEVEN = 0.8, 0.5  # scores from beacon-hunt
FEW_CLIENTS = 3
EVERY_ROW = 1_000_000
SHOWN = ("src_ip", "dst_ip", "dst_port", "median_interval_s", "score")
TAGS = """
    MATCH (i)-[:TAGGED]->(t:Tag) WHERE (i:IP AND i.address IN $values) OR (i:Domain AND i.name IN $values)
    RETURN collect([CASE WHEN i:IP THEN i.address ELSE i.name END, t.name])
"""


def priority(beacon: dict[str, Any], tags: list[str], unnamed: bool) -> tuple[str, list[str]]:
    if "malicious" in tags:
        return "high", ["tagged malicious"]
    if "benign" in tags or beacon["routine"]:
        return "low", [f"routine {beacon['routine']} traffic" if beacon["routine"] else "tagged benign"]
    if beacon["score"] < UNEVEN and not beacon["timer"]:
        return "low", ["uneven timing"]
    if beacon["direction"] == "inbound":
        return "medium", ["comes from outside"]
    signs = {
        "steady timing": beacon["score"] >= STEADY,
        "few hosts talk to it": beacon["dst_clients"] <= FEW_CLIENTS,
        "no DNS lookup for it": unnamed and beacon["direction"] != "internal",
    }
    reasons = [sign for sign, seen in signs.items() if seen]
    jitter = ["jittered timer"] if beacon["timer"] and beacon["score"] < STEADY else []
    return "high" if len(reasons) >= 2 else "medium", jitter + reasons


class BeaconTriage(Strategy):
    @step("Hunt for beacons")
    def hunt(self, ctx: StrategyContext) -> Any:
        return ctx.run_strategy("beacon-hunt", {"min_connections": ctx.params["min_connections"], "limit": EVERY_ROW})

    @step("Name the destinations from DNS")
    def names(self, ctx: StrategyContext, hunt: dict[str, Any]) -> dict[str, str] | None:
        """Each address's commonest name; None where there is no DNS log with answers to go by."""
        if not hunt["beacons"] or not ctx.rows("FROM information_schema.tables WHERE table_name = 'dns'"):
            return None
        destinations = sorted({beacon["dst_ip"] for beacon in hunt["beacons"]})
        found = ctx.run_strategy("dns-conn-correlate", {"destinations": destinations, "limit": EVERY_ROW})
        return {row["dst_ip"]: row["name"] for row in reversed(found["named"])} if found["addresses_answered"] else None

    @step("Set priorities")
    def beacons(self, ctx: StrategyContext, hunt: dict[str, Any], names: dict[str, str] | None) -> list[dict[str, Any]]:
        values = [*{beacon["dst_ip"] for beacon in hunt["beacons"]}, *(names or {}).values()]
        tagged = ctx.graph.ro_query(TAGS, {"values": values}).result_set[0][0] if ctx.graph and values else []
        beacons = []
        for beacon in hunt["beacons"]:
            name = (names or {}).get(beacon["dst_ip"])
            tags = sorted({str(tag) for value, tag in tagged if value in (beacon["dst_ip"], name)})
            level, reasons = priority(beacon, tags, names is not None and name is None)
            shown = {key: beacon[key] for key in SHOWN}
            beacons.append({"priority": level, **shown, "name": name, "tags": tags, "reasons": reasons})
        return sorted(beacons, key=lambda beacon: PRIORITIES.index(beacon["priority"]))

    @step("Look up the first ones, and report")
    def report(
        self, ctx: StrategyContext, hunt: dict[str, Any], names: dict[str, str] | None, beacons: list[dict[str, Any]]
    ) -> dict[str, Any]:
        shown = beacons[: ctx.params["limit"]]
        values = [beacon[key] for key in ("dst_ip", "name") for beacon in shown if beacon[key]]
        params = {name: ctx.params[name] for name in ("tool", "argument") if name in ctx.params}
        enriched = ctx.run_strategy("indicator-enrich", {"indicators": values, "limit": max(len(values), 1), **params})
        example = "({src_ip} to {dst_ip}, every {median_interval_s} s)"
        found = {
            level: [clause(len(rows), f"{level}-priority beacon", example, rows[0])]
            for level in ("high", "medium")
            if (rows := [beacon for beacon in beacons if beacon["priority"] == level])
        }
        verdict = conclude(ctx, **found, clear="No beacon has more than a low priority.")
        if not found and hunt["verdict"] == "inconclusive":
            verdict = {key: hunt[key] for key in verdict}
        return verdict | {
            "beacons": shown,
            "beacons_total": hunt["beacons_total"],
            "lookups": [
                {key: value for key, value in item.items() if key in ("indicator", "lookup", "lookup_error")}
                for item in enriched["indicators"]
                if "lookup" in item or "lookup_error" in item
            ],
            "dns_consulted": names is not None,
            "graph_consulted": enriched["graph_consulted"],
        }
