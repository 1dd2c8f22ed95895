"""DNS as a channel: data hidden in names, and names made by an algorithm."""

from typing import Any

from fracta_strategies import Strategy, StrategyContext, clause, conclude, query_clause, step, top_rows

NOT_ON_THE_INTERNET = ["arpa", "local", "localdomain", "lan", "internal"]
# The last two labels, or three under a country's own categories, as in example.co.uk.
DOMAIN = r"[^.]+\.(?:(?:co|com|org|net|gov|edu|mil|ac|or|ne|go|gob|gouv|govt|sch|nhs|ltd|plc)\.[a-z]{2}|[^.]+)$"
# Content networks, clouds and reputation services make up names, and answer for them themselves, so no outsider's
# server receives what is in one.
PROVIDERS = """
    akadns.net akamai.net akamaiedge.net akamaihd.net akamaized.net amazonaws.com azure.com azureedge.net azurefd.net
    cloudflare.net cloudfront.net edgekey.net edgesuite.net fastly.net fbcdn.net googlesyndication.com
    googleusercontent.com googlevideo.com gstatic.com gvt1.com mcafee.com microsoft.com msedge.net nflxvideo.net
    office.com office.net senderbase.org sharepoint.com sophosxl.net spamhaus.org trendmicro.com windows.net
""".split()  # noqa: SIM905
DATA_CHARACTERS = 20  # a name, on average: more than the names of hosts need
LONG_LABEL = 40  # of 63 allowed
RANDOM_LABEL, RANDOM_BITS = 12, 3.2  # from this length, and this entropy a character, a label may be random
FEW_VOWELS = 0.25  # words have about 0.4 vowels a character, and random letters 0.2


class DnsAnomalyHunt(Strategy):
    @step("Count lookups by name and client")
    def lookups(self, ctx: StrategyContext) -> dict[str, Any]:
        ctx.duckdb.execute("""
            CREATE TABLE every_lookup AS
            SELECT query_name AS name, coalesce(src_ip, upper(src_host)) AS client, min(src_ip) AS src_ip,
                   min(src_host) AS src_host, count(*) AS queries, count(rcode) AS answered,
                   count(*) FILTER (rcode = 'NXDOMAIN') AS failures, count(*) FILTER (qtype IN ('TXT', 'NULL')) AS roomy
            FROM dns GROUP BY ALL
        """)
        ignored = [*NOT_ON_THE_INTERNET, *ctx.params.get("ignore_domains", [])]
        ctx.duckdb.execute(
            """
            CREATE TABLE lookups AS
            SELECT *, regexp_extract(name, $domain) AS domain, domain IN $providers AS provided FROM every_lookup
            WHERE domain <> '' AND NOT list_bool_or([ends_with('.' || name, ending) FOR ending IN $ignored])
            """,
            {
                "domain": DOMAIN,
                "providers": PROVIDERS,
                "ignored": ["." + str(domain).lower().strip(".") for domain in ignored],
            },
        )
        return ctx.rows("""
            SELECT coalesce(sum(queries), 0) AS queries, count(DISTINCT name) AS names,
                   coalesce(sum(queries) FILTER (name IS NULL), 0) AS queries_without_name,
                   (SELECT coalesce(sum(queries), 0) FROM lookups) AS queries_examined
            FROM every_lookup
        """)[0]

    @step("Find domains with many names under them", depends=["lookups"])
    def tunnels(self, ctx: StrategyContext) -> dict[str, Any]:
        ctx.duckdb.execute(
            """
            CREATE TABLE tunnels AS
            WITH names AS (SELECT DISTINCT domain, name FROM lookups WHERE name <> domain AND NOT provided), busy AS (
                SELECT domain, count(*) AS subdomains, sum(length(name) - length(domain) - 1) AS characters,
                       left(min(name), 255) AS example
                FROM names GROUP BY domain HAVING subdomains >= ?
            )
            SELECT domain, subdomains, characters, sum(queries) AS queries, sum(roomy) AS txt_queries,
                   count(DISTINCT client) AS clients, example
            FROM busy JOIN lookups USING (domain) GROUP BY ALL
            """,
            [ctx.params["min_subdomains"]],
        )
        return top_rows(ctx, "tunnels", "characters DESC, domain")

    @step("Find clients that ask for domains that do not exist", depends=["lookups"])
    def failing_clients(self, ctx: StrategyContext) -> dict[str, Any]:
        ctx.duckdb.execute(
            """
            CREATE TABLE failing_clients AS
            WITH domains AS (
                SELECT client, domain, min(src_ip) AS src_ip, min(src_host) AS src_host, sum(failures) AS failures
                FROM lookups WHERE lookups.failures > 0 AND client IS NOT NULL GROUP BY ALL
            )
            SELECT min(src_ip) AS src_ip, min(src_host) AS src_host, count(*) AS failed_domains,
                   sum(failures) AS failures, min(left(domain, 255), 3) AS examples
            FROM domains GROUP BY client HAVING failed_domains >= ?
            """,
            [ctx.params["min_failed_domains"]],
        )
        return top_rows(ctx, "failing_clients", "failed_domains DESC, src_ip, src_host")

    @step("Find long and random labels", depends=["lookups"])
    def odd_names(self, ctx: StrategyContext) -> dict[str, Any]:
        ctx.duckdb.execute(
            """
            CREATE TABLE odd_names AS
            WITH labels AS (
                SELECT DISTINCT domain, name, unnest(string_split(name, '.')) AS label FROM lookups WHERE NOT provided
            ), measured AS (
                SELECT *, length(label) AS label_length, round(list_entropy(string_split(label, '')), 2) AS entropy,
                       length(regexp_replace(label, '[^aeiou]', '', 'g')) / length(label) AS vowels
                FROM labels WHERE length(label) >= $random_label
            )
            SELECT left(name, 255) AS name, if(label_length >= $long_label, 'long', 'random') AS reason, label_length,
                   entropy, count(DISTINCT name) OVER (PARTITION BY domain) AS like_it
            FROM measured
            WHERE label_length >= $long_label OR (entropy >= $bits AND vowels < $vowels AND NOT contains(label, '-'))
            QUALIFY 1 = row_number() OVER (PARTITION BY domain ORDER BY label_length DESC, entropy DESC, measured.name)
            """,
            {"random_label": RANDOM_LABEL, "long_label": LONG_LABEL, "bits": RANDOM_BITS, "vowels": FEW_VOWELS},
        )
        return top_rows(ctx, "odd_names", "label_length DESC, entropy DESC, name, like_it")

    @step("Report")
    def report(
        self,
        ctx: StrategyContext,
        lookups: dict[str, Any],
        tunnels: dict[str, Any],
        failing_clients: dict[str, Any],
        odd_names: dict[str, Any],
    ) -> dict[str, Any]:
        [blind] = ctx.rows("""
            SELECT count(DISTINCT domain) FILTER (failures > 0 AND client IS NULL) AS domains, sum(answered) AS answered
            FROM lookups
        """)
        busy = f"FROM tunnels WHERE {{}} (characters >= {DATA_CHARACTERS} * subdomains OR 2 * txt_queries > queries)"
        busy += " ORDER BY characters DESC, domain"
        clients = (
            "SELECT *, coalesce(src_ip, src_host) AS client FROM failing_clients ORDER BY failed_domains DESC, client"
        )
        too_many = blind["domains"] >= ctx.params["min_failed_domains"]
        verdict = conclude(
            ctx,
            high=[query_clause(ctx, busy.format(""), "likely tunnel", "({domain} with {subdomains} names)")],
            medium=[query_clause(ctx, clients, "client", "asking for missing domains ({client} for {failed_domains})")],
            low=[
                query_clause(ctx, busy.format("NOT"), "domain", "with many short names ({domain})"),
                query_clause(ctx, "FROM odd_names ORDER BY label_length DESC, name", "odd name", "({name})"),
            ],
            gaps=[
                clause(lookups["queries_without_name"], "lookup", "with no name"),
                clause(blind["domains"], "missing domain", "with no client") if too_many else None,
                "lookups with no response codes" if blind["answered"] == 0 else None,
                None if lookups["queries"] else "a table with no lookups",
            ],
            clear=f"No tunnel, generated domain or odd name in {clause(lookups['queries'], 'lookup')}.",
        )
        return verdict | tunnels | failing_clients | odd_names | lookups
