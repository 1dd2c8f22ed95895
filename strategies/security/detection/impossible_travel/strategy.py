"""Consecutive logins of one account that no airliner could join."""

from ipaddress import ip_address, ip_network
from typing import Any

from fracta_strategies import Strategy, StrategyContext, clause, conclude, query_clause, step, top_rows

EARTH_RADIUS_KM = 6371.0


def addresses_within(ctx: StrategyContext, ranges: list[str]) -> list[str]:
    networks = [ip_network(str(text), strict=False) for text in ranges]
    found = []
    for row in ctx.rows("SELECT DISTINCT src_ip FROM logins WHERE src_ip IS NOT NULL") if networks else []:
        try:
            address = ip_address(row["src_ip"])
        except ValueError:
            continue
        if any(address in network for network in networks):
            found.append(row["src_ip"])
    return found


class ImpossibleTravel(Strategy):
    @step("Keep successful logins with a place")
    def located(self, ctx: StrategyContext) -> dict[str, Any]:
        # 0, 0 lies in the Atlantic, and is what many products write for an address that they cannot place.
        ctx.duckdb.execute(
            """
            CREATE TABLE judged AS
            SELECT ts, lower("user") AS "user", src_ip, latitude, longitude,
                   coalesce(nullif(concat_ws(', ', city, country), ''), concat(latitude, ', ', longitude)) AS place,
                   outcome IN ('failure', 'mfa_stopped', 'blocked') AS refused,
                   CASE WHEN refused OR (outcome = 'unknown' AND outcome_code IS DISTINCT FROM '0')
                            THEN 'outcome ' || left(coalesce(outcome_code, outcome), 100)
                        WHEN src_ip IN (SELECT unnest($ignored::VARCHAR[])) THEN 'ignored network'
                        WHEN "user" IS NULL THEN 'no user'
                        WHEN ts IS NULL THEN 'no time'
                        WHEN NOT coalesce(abs(latitude) <= 90 AND abs(longitude) <= 180, false)
                             OR (latitude = 0 AND longitude = 0) THEN 'no place' END AS reason
            FROM logins
            """,
            {"ignored": addresses_within(ctx, ctx.params.get("ignore_networks", []))},
        )
        ctx.duckdb.execute(
            "CREATE VIEW skipped AS SELECT reason, count(*) AS rows FROM judged WHERE reason IS NOT NULL GROUP BY 1"
        )
        [counts] = ctx.rows("SELECT count(*) AS logins FROM judged WHERE reason IS NULL")
        counts["other_events"] = ctx.receipt("logins")["other_events"]
        return counts | top_rows(ctx, "skipped", "rows DESC, reason")

    @step("Measure each move", depends=["located"])
    def trips(self, ctx: StrategyContext) -> None:
        # An address that the log puts at both ends of a trip has been located wrongly, and has not moved.
        ctx.duckdb.execute(
            """
            CREATE TABLE travellers AS
            WITH places AS (SELECT DISTINCT src_ip AS ip, round(latitude) AS lat, round(longitude) AS lon FROM judged),
            moves AS (
                SELECT *, lag({'ts': ts, 'ip': src_ip, 'place': place, 'lat': latitude, 'lon': longitude}) OVER (
                    PARTITION BY "user" ORDER BY ts, latitude, longitude, src_ip, place) AS origin
                FROM judged WHERE reason IS NULL
            ), measured AS (
                SELECT *, epoch(ts - origin.ts) AS seconds,
                       pow(sin(radians(latitude - origin.lat) / 2), 2) + cos(radians(latitude))
                           * cos(radians(origin.lat)) * pow(sin(radians(longitude - origin.lon) / 2), 2) AS haversine,
                       2 * $radius * asin(sqrt(least(haversine, 1))) AS km
                FROM moves WHERE origin IS NOT NULL
            )
            SELECT "user", origin.place AS from_place, place AS to_place, round(km)::INTEGER AS distance_km,
                   round(seconds / 60, 1) AS minutes, round(km * 3600 / greatest(seconds, 1))::BIGINT AS speed_kmh,
                   origin.ip AS from_ip, src_ip AS to_ip, ts AS arrived, count(*) OVER (PARTITION BY "user") AS trips
            FROM measured WHERE km >= $distance AND km * 3600 > $speed * seconds
              AND NOT EXISTS (FROM places WHERE ip = src_ip AND lat = round(origin.lat) AND lon = round(origin.lon))
              AND NOT EXISTS (FROM places WHERE ip = origin.ip AND lat = round(latitude) AND lon = round(longitude))
            QUALIFY 1 = row_number() OVER (PARTITION BY "user" ORDER BY speed_kmh DESC, arrived, from_ip, to_ip,
                                                                        from_place, to_place, distance_km, minutes)
            """,
            {
                "radius": EARTH_RADIUS_KM,
                "distance": ctx.params["min_distance_km"],
                "speed": ctx.params["max_speed_kmh"],
            },
        )

    @step("Report each account's fastest trip", depends=["trips"])
    def report(self, ctx: StrategyContext, located: dict[str, Any]) -> dict[str, Any]:
        order = 'speed_kmh DESC, "user"'
        trip = "with an impossible trip ({user}, {from_place} to {to_place} in {minutes} minutes)"
        gaps = ctx.rows("""
            SELECT if(starts_with(reason, 'outcome'), 'an unknown outcome', reason) AS lack, count(*) AS n FROM judged
            WHERE refused IS NOT TRUE AND reason <> 'ignored network' GROUP BY lack ORDER BY n DESC, lack
        """)
        verdict = conclude(
            ctx,
            medium=[query_clause(ctx, f"FROM travellers ORDER BY {order}", "account", trip)],
            gaps=[clause(gap["n"], "login", "with {lack}", gap) for gap in gaps]
            or [None if located["logins"] else "a table with no successful logins"],
            clear=f"No impossible trip in {clause(located['logins'], 'login')}.",
        )
        return verdict | top_rows(ctx, "travellers", order) | located
