"""The `help` tool: how to write a strategy, by one example that a test creates and runs."""

CONTEXT_MEMBERS = {
    "rows(sql, params)": "a query's rows as dicts. Pass values as $name or ?",
    "params": "the checked params, with their defaults",
    "duckdb": "the DuckDB connection, which has the contract's tables",
    "stage(name, rows, columns)": "make a table from dicts, an Arrow table or a data frame",
    "receipt(table)": "what staging says of a table, such as rows and partial",
    "run_strategy(name, params, tables)": "another strategy's result",
    "now": "when the run began, in UTC",
    "graph": "ro_query(cypher, params) and query(cypher, params). None without requires.graph: true",
    "mcp": "call_tool(name, arguments) and list_tools(). None unless the run is given tools",
}
"""How each public member is used, and what it gives."""

CODE = """\
from fracta_strategies import Strategy, step


class TopCustomers(Strategy):
    @step("Sum the orders")
    def totals(self, ctx):
        sql = "SELECT customer, sum(amount) AS total FROM orders GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT $limit"
        return ctx.rows(sql, ctx.params)

    @step("Report")
    def report(self, ctx, totals):  # Takes an earlier step's value by its name. The last step gives the result.
        return {"region": ctx.params["region"], "top": totals}
"""

CONTRACT = """\
description: The customers who spent most in a region.
tags: [sales]
params:
  region: {type: str, required: true}
  limit: {type: int, default: 10}
requires:
  tables:
    orders:  # For logs, {events: authentication, columns: [user, src_ip]} reads any known vendor's records.
      columns:
        customer: {type: VARCHAR}
        amount: {type: DOUBLE}
"""

BINDING = """\
source_bindings:
  orders:  # a table of the contract
    mcp_server: shop
    mcp_tool: list_orders
    mcp_args: {region: "{{region}}"}  # Inside a query's text, quote it: {{region|sql}}
    items_path: orders  # where the rows are in a reply
    field_map: {customer: buyer.name}  # column: field, where they differ
    max_rows: 100000
    pagination: {mode: offset, page_size: 100, offset_param: offset, limit_param: limit, total_path: total}
    # or {mode: page, page_param: page}, or {mode: cursor, cursor_param: after, next_cursor_path: next}
"""

CASE = """\
params: {region: north}
tables:
  orders: [{customer: ada, amount: 5}, {customer: bo, amount: 1}, {customer: ada, amount: 2}]
expect:
  top: [{customer: ada, total: 7}, {customer: bo, total: 1}]
"""

_INTRODUCTION = """\
To keep one SQL statement, run it with data_query and call strategy_save. For more steps, pass strategy_create the
parts below. The binding is for tables that no declared source fits. strategy_describe(name, files=true) shows any
strategy's own files. A failed run returns what its steps printed."""


def help_text() -> str:
    members = "".join(f"- ctx.{usage}: {meaning}\n" for usage, meaning in CONTEXT_MEMBERS.items())
    examples = [
        ("code", "python", CODE),
        ("contract", "yaml", CONTRACT),
        ("binding", "yaml", BINDING),
        ("tests: {NAME: this case}", "yaml", CASE),
    ]
    sections = [f"## {title}\n```{language}\n{text}```\n" for title, language, text in examples]
    return "\n".join([f"{_INTRODUCTION}\n", f"## ctx\n{members}", *sections])
