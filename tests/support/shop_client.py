"""A scripted client that knows only the tool list. It looks, asks, keeps the question, and asks it again."""

import json
from collections import Counter
from dataclasses import dataclass, field

from tests.support.shop_server import customer, order
from tests.support.waiting import PATIENCE

TOP_CUSTOMERS = """SELECT c.name, sum(o.cents) AS cents FROM orders o JOIN customers c ON c.id = o.customer_id
WHERE o.status = $status GROUP BY ALL ORDER BY cents DESC, name LIMIT 5"""


@dataclass
class ShopClient:
    caller: object
    replies: list[str] = field(default_factory=list)

    @property
    def reply_bytes(self):
        return sum(len(text.encode()) for text in self.replies)

    def call(self, tool, **arguments):
        reply = self.caller.call(tool, arguments, 2 * PATIENCE)
        self.replies.append(reply.content[0]["text"])
        assert not reply.is_error, self.replies[-1]
        answer = json.loads(self.replies[-1])
        assert answer["status"] != "error", answer
        is_running = answer["status"] in ("staging", "executing")
        return self.call("strategy_run", session_id=answer["session_id"]) if is_running else answer

    def top_customers(self):
        """The answers for paid orders, by a query, and for refunded ones, by the strategy that it saved."""
        names, tables = [tool["name"] for tool in self.caller.list_tools()], {}
        for table in ("orders", "customers"):
            [tool] = [name for name in names if name.endswith(f"list_{table}")]
            tables[table] = self.call("data_load", table={"tool": tool, "arguments": {}})["dataset"]
        asked = self.call("data_query", sql=TOP_CUSTOMERS, tables=tables, params={"status": "paid"})
        self.call("strategy_save", session_id=asked["session_id"], name="top-customers")
        return asked, self.call("strategy_run", name="top-customers", params={"status": "refunded"})


def expected_top(orders, status):
    cents = Counter()
    for each in map(order, range(orders)):
        cents[customer(each["customer_id"])["name"]] += each["cents"] * (each["status"] == status)
    ranked = sorted(cents.items(), key=lambda pair: (-pair[1], pair[0]))
    return [{"name": name, "cents": total} for name, total in ranked[:5]]
