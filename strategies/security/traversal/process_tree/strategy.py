"""What started a process, and what it started."""

from typing import Any

from fracta_strategies import Strategy, StrategyContext, clause, conclude, query_clause, step

MAX_ANCESTRY = 100  # a longer chain is a script that restarts itself; its nearest part tells the story
MAX_COMMAND_CHARACTERS = 500
MOST_STARTED = 5


class ProcessTree(Strategy):
    @step("Keep one row for each process")
    def starts(self, ctx: StrategyContext) -> None:
        ctx.duckdb.execute(r"CREATE MACRO file_name(path) AS nullif(nullif(regexp_extract(path, '[^\\/]*$'), ''), '-')")
        ctx.duckdb.execute(
            """
            CREATE TABLE starts AS
            WITH cleaned AS (
                SELECT DISTINCT coalesce(ts, '-infinity') AS started, coalesce(lower(hostname), '') AS machine,
                       TRY_CAST(pid AS BIGINT) AS pid, process_guid AS guid, image, file_name(image) AS name,
                       TRY_CAST(nullif(parent_pid, pid) AS BIGINT) AS parent_pid,
                       parent_process_guid AS parent_guid, file_name(parent_image) AS parent_name,
                       contains(lower(image), $text) OR coalesce(contains(lower(command_line), $text), false) AS hit,
                       CASE WHEN hit THEN command_line END AS command_line, hostname AS host, "user", ts,
                       processes.command_line IS NOT NULL AS searched
                FROM processes WHERE image IS NOT NULL
            ), numbered AS (
                SELECT *, row_number() OVER (ORDER BY started, machine, pid, guid, image, parent_pid, parent_guid,
                                                      parent_name, command_line, host, "user", searched) AS id
                FROM cleaned
            )
            FROM numbered
            QUALIFY 1 = row_number() OVER (
                PARTITION BY coalesce(guid, id::VARCHAR) ORDER BY parent_guid IS NULL, hit DESC, id)
            """,
            {"text": ctx.params["match"].lower()},
        )
        # Two logs of one host may both record a start. The row with a GUID says more.
        ctx.duckdb.execute("""
            DELETE FROM starts USING starts AS twin
            WHERE starts.guid IS NULL AND twin.guid IS NOT NULL AND (twin.hit OR NOT starts.hit)
              AND (starts.machine, starts.pid, lower(starts.name)) = (twin.machine, twin.pid, lower(twin.name))
        """)

    @step("Link each process to its parent", depends=["starts"])
    def links(self, ctx: StrategyContext) -> dict[str, Any]:
        # Process IDs are reused, so the parent is the last to have taken that ID, unless its name says otherwise.
        ctx.duckdb.execute("""
            CREATE TABLE links AS
            WITH holders AS (
                SELECT machine, pid, started, min(id) AS id, min(name) AS name, count(*) = 1 AS certain
                FROM starts GROUP BY ALL
            )
            SELECT child.id, parent.id AS parent
            FROM starts AS child JOIN starts AS parent ON child.parent_guid = parent.guid AND child.id <> parent.id
            UNION ALL
            SELECT child.id, parent.id
            FROM (FROM starts WHERE parent_guid IS NULL) AS child ASOF JOIN holders AS parent
              ON child.machine = parent.machine AND child.parent_pid = parent.pid AND child.started >= parent.started
            WHERE certain AND lower(parent.name) = lower(coalesce(child.parent_name, parent.name))
        """)
        receipt = ctx.receipt("processes")
        left_out = receipt["other_events"] + receipt["duplicates"]
        return ctx.rows(f"""
            SELECT count(*) FILTER (hit) AS matches_total, count(*) AS processes,
                   count(*) - (SELECT count(*) FROM links) AS roots,
                   (SELECT count(*) FROM processes) - count(*) + {left_out} AS rows_skipped,
                   (SELECT count(command_line) > 0 FROM processes) AS command_lines_searched
            FROM starts
        """)[0]

    @step("Take the earliest matches", depends=["starts"])
    def matches(self, ctx: StrategyContext) -> None:
        ctx.duckdb.execute("CREATE TABLE shown AS FROM starts WHERE hit ORDER BY id LIMIT ?", [ctx.params["limit"]])

    @step("Walk up to each root", depends=["links", "matches"])
    def ancestors(self, ctx: StrategyContext) -> None:
        ctx.duckdb.execute(
            """
            CREATE TABLE ancestors AS
            WITH RECURSIVE up AS (
                SELECT id AS match, id, [id] AS path FROM shown
                UNION ALL
                SELECT match, parent, list_append(path, parent) FROM up JOIN links USING (id)
                WHERE parent NOT IN path AND len(path) < $most
            )
            SELECT match, list(coalesce(name, image) ORDER BY len(path) DESC) AS ancestry,
                   list(pid ORDER BY len(path) DESC) AS ancestry_pids,
                   first(parent_name ORDER BY len(path) DESC) AS root_parent,
                   first(parent IS NOT NULL ORDER BY len(path) DESC) AS ancestry_cut
            FROM up JOIN starts USING (id) LEFT JOIN links USING (id) GROUP BY match
            """,
            {"most": MAX_ANCESTRY},
        )

    @step("Walk down to every descendant", depends=["links", "matches"])
    def descendants(self, ctx: StrategyContext) -> None:
        ctx.duckdb.execute(
            """
            CREATE TABLE descendants AS
            WITH RECURSIVE down AS (
                SELECT id AS match, id FROM shown
                UNION
                SELECT match, links.id FROM down JOIN links ON links.parent = down.id
            ), by_name AS (
                SELECT match, name, count(*) AS n FROM down JOIN starts USING (id) WHERE id <> match GROUP BY ALL
            )
            SELECT match, sum(n) AS descendants, list(name ORDER BY n DESC, name)[:$most] AS most_started
            FROM by_name GROUP BY match
            """,
            {"most": MOST_STARTED},
        )

    @step("Report", depends=["ancestors", "descendants"])
    def report(self, ctx: StrategyContext, links: dict[str, Any]) -> dict[str, Any]:
        matches = ctx.rows(
            """
            SELECT image, pid, ancestry, coalesce(descendants, 0) AS descendants, ts AS time, host, "user",
                   if(length(command_line) > $most, left(command_line, $most) || '…', command_line) AS command_line,
                   ancestry_pids, root_parent, coalesce(most_started, []) AS most_started, ancestry_cut
            FROM shown JOIN ancestors ON ancestors.match = id LEFT JOIN descendants ON descendants.match = id
            ORDER BY id
            """,
            {"most": MAX_COMMAND_CHARACTERS},
        )
        cut = sum(match.pop("ancestry_cut") for match in matches)
        # Windows starts the real lsass.exe at every boot.
        found = r"""
            FROM starts
            WHERE hit AND NOT (lower($match) = 'lsass' AND lower(image) LIKE '_:\windows\system32\lsass.exe')
            ORDER BY id
        """
        verdict = conclude(
            ctx,
            medium=[query_clause(ctx, found, "matching process start", "({name} on {host})")],
            gaps=[
                query_clause(ctx, "FROM starts WHERE NOT searched", "process start", "with no command line"),
                query_clause(ctx, "FROM processes WHERE image IS NULL", "process start", "with no image"),
                None if links["processes"] else "a table with no process starts",
            ],
            clear=f"No match to look at in {clause(links['processes'], 'process start')}.",
        )
        return verdict | {"match": ctx.params["match"], "matches": matches, **links, "ancestries_cut": cut}
