"""Which lookup led to each connection, and which connections had none."""

from ipaddress import ip_address
from typing import Any

from fracta_strategies import Strategy, StrategyContext, clause, conclude, query_clause, step, top_rows

PRIVATE = r"(10|127)\.|192\.168\.|172\.(1[6-9]|2\d|3[01])\.|100\.(6[4-9]|[7-9]\d|1[01]\d|12[0-7])\.|f[cd]..:|::1$"
# Multicast, link-local and broadcast addresses, and the ports of DNS and DHCP, are never reached by a name.
NAMELESS = r"2(2[4-9]|3\d)\.|169\.254\.|255\.255\.255\.255|ff..:|fe80:"
NAMELESS_PORTS = [53, 67, 68]
CLOCK_SLACK_SECONDS = 2  # two logs may stamp a lookup just after the connection that it led to


def spelled_as_in_events(text: str) -> str:
    try:
        address = ip_address(text)
    except ValueError:
        return text.lower()
    return str(getattr(address, "ipv4_mapped", None) or address)


class DnsConnCorrelate(Strategy):
    @step("Take the addresses out of each answer")
    def answers(self, ctx: StrategyContext) -> dict[str, Any]:
        ctx.duckdb.execute(
            """
            CREATE TABLE answers AS
            SELECT address, src_ip, ts - to_seconds(?) AS ts, min(left(query_name, 255)) AS name
            FROM (SELECT *, unnest(answer_ips) AS address FROM dns WHERE ts IS NOT NULL AND query_name IS NOT NULL)
            GROUP BY ALL
            """,
            [CLOCK_SLACK_SECONDS],
        )
        return ctx.rows(
            "SELECT count(*) AS lookups, (SELECT count(DISTINCT address) FROM answers) AS addresses_answered FROM dns"
        )[0]

    @step("Match each connection to the last answer before it", depends=["answers"])
    def flows(self, ctx: StrategyContext) -> dict[str, Any]:
        # The client's own lookup is best, since one address serves many names. Behind a forwarder, anyone's will do.
        ctx.duckdb.execute(
            """
            CREATE TABLE flows AS
            WITH examined AS (
                FROM conn
                WHERE ts IS NOT NULL AND NOT regexp_matches(dst_ip, '^(' || $nameless || ')')
                  AND coalesce(dst_port, 0) NOT IN $ports
                  AND if(len($only::VARCHAR[]) = 0, direction IS DISTINCT FROM 'inbound',
                         lower(dst_ip) IN (SELECT unnest($only::VARCHAR[])))
            ), anyones AS (SELECT address, ts, min(name) AS name FROM answers GROUP BY ALL)
            SELECT c.src_ip, dst_ip, dst_port,
                   CASE WHEN epoch(c.ts - own.ts) <= $window THEN own.name
                        WHEN epoch(c.ts - other.ts) <= $window THEN other.name END AS looked_up,
                   count(*) AS connections, sum(bytes_out) AS bytes_out, min(c.ts) AS first_seen,
                   bool_or(c.ts BETWEEN (SELECT min(ts) - to_seconds($slack) FROM dns)
                                    AND (SELECT max(ts) + INTERVAL 1 HOUR FROM dns)) AS dns_logged
            FROM examined AS c
            ASOF LEFT JOIN answers AS own ON own.address = dst_ip AND own.src_ip = c.src_ip AND c.ts >= own.ts
            ASOF LEFT JOIN anyones AS other ON other.address = dst_ip AND c.ts >= other.ts
            GROUP BY ALL
            """,
            {
                "nameless": NAMELESS,
                "slack": CLOCK_SLACK_SECONDS,
                "ports": NAMELESS_PORTS,
                "only": [spelled_as_in_events(str(address)) for address in ctx.params.get("destinations", [])],
                "window": ctx.params["window_s"] + CLOCK_SLACK_SECONDS,
            },
        )
        return ctx.rows("""
            SELECT (SELECT count(*) FROM conn) AS connections, coalesce(sum(connections), 0) AS connections_examined,
                   coalesce(sum(connections) FILTER (looked_up IS NOT NULL), 0) AS connections_named
            FROM flows
        """)[0]

    @step("List the connections with and without a name")
    def report(self, ctx: StrategyContext, answers: dict[str, Any], flows: dict[str, Any]) -> dict[str, Any]:
        # An address that is named at other times was most likely cached before the log began.
        ctx.duckdb.execute(f"""
            CREATE TABLE unnamed AS
            SELECT * EXCLUDE (looked_up), regexp_matches(dst_ip, '^({PRIVATE})') AS private,
                   dst_ip IN (SELECT address FROM answers) AS named_at_other_times
            FROM flows WHERE looked_up IS NULL;
            CREATE TABLE named AS
            SELECT looked_up AS name, dst_ip, sum(connections) AS connections, sum(bytes_out) AS bytes_out,
                   count(DISTINCT src_ip) AS clients
            FROM flows WHERE looked_up IS NOT NULL GROUP BY ALL
        """)
        order = "named_at_other_times, private, connections DESC, src_ip, dst_ip, dst_port"
        bare = "FROM unnamed WHERE NOT private AND NOT named_at_other_times AND dns_logged"
        example = "to a public address with no lookup ({src_ip} to {dst_ip})"
        [blind] = ctx.rows("SELECT count(*) AS n FROM conn WHERE ts IS NULL OR dst_ip IS NULL")
        verdict = conclude(
            ctx,
            low=[query_clause(ctx, f"{bare} ORDER BY {order}", "flow", example)]
            if answers["addresses_answered"]
            else [],
            gaps=[
                None if answers["addresses_answered"] else "connections by a DNS log with no addresses in its answers",
                None if flows["connections"] else "a table with no connections",
                query_clause(ctx, "FROM unnamed WHERE NOT dns_logged", "flow", "outside the DNS log's hours"),
                clause(blind["n"], "connection", "with no time or no destination"),
            ],
            clear="Every public address that was connected to had been looked up.",
        )
        named = top_rows(ctx, "named", "connections DESC, name, dst_ip")
        return verdict | top_rows(ctx, "unnamed", order) | named | flows | answers
