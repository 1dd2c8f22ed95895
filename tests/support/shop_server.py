"""A synthetic shop as an MCP server on standard input and output. It needs only the standard library.

`shop(folder, orders)` gives its entry for an `mcpServers` file. `calls(folder)` lists the calls that it has answered.
"""

import json
import sys
from pathlib import Path

CUSTOMERS = 500
STATUSES = ("paid", "paid", "refunded", "paid", "open")
_NUMBER, _TEXT = {"type": "integer"}, {"type": "string"}


def shop(folder, orders):
    folder.mkdir(parents=True, exist_ok=True)
    return {"command": sys.executable, "args": ["-I", "-S", __file__, str(folder), str(orders)]}


def calls(folder):
    log = folder / "calls.jsonl"
    return list(map(json.loads, log.read_text().splitlines())) if log.exists() else []


def order(n):
    return {
        "id": n,
        "customer_id": n * n % 997 % CUSTOMERS,
        "status": STATUSES[n % len(STATUSES)],
        "cents": 100 + n * 7919 % 50_000,
        "placed_at": f"2026-03-{1 + n % 28:02}T{n % 24:02}:{n % 60:02}:00Z",
        "item": {"sku": f"SKU-{n % 300:04}", "quantity": 1 + n % 4},
    }


def customer(n):
    return {"id": n, "name": f"Customer {n}", "country": ("DE", "FR", "US")[n % 3]}


def _list_orders(total, cursor="0", limit=100):
    end = min(int(cursor) + min(limit, 1000), total)
    return {"orders": list(map(order, range(int(cursor), end))), "next_cursor": str(end) if end < total else None}


def _list_customers(_, offset=0, limit=100):
    return {"customers": list(map(customer, range(offset, min(offset + limit, CUSTOMERS)))), "total": CUSTOMERS}


def _all_orders(total):
    return {"orders": list(map(order, range(total)))}


def _order_totals(_, orders):
    return [{key: each[key] for key in ("id", "customer_id", "status", "cents")} for each in map(order, range(orders))]


def _read_log(_, lines=3000):
    return "".join(f"worker {n % 7} finished job {n}\n" for n in range(lines))


_PAGED = {"cursor": _TEXT, "limit": {**_NUMBER, "default": 100, "maximum": 1000}}
_TOOLS = {
    "list_orders": (_list_orders, _PAGED, True),
    "list_customers": (_list_customers, {"offset": _NUMBER, "limit": _NUMBER}, True),
    "claim_orders": (_list_orders, _PAGED, False),
    "all_orders": (_all_orders, {}, True),
    "order_totals": (_order_totals, {"orders": _NUMBER}, True),
    "read_log": (_read_log, {"lines": _NUMBER}, True),
}


def _definition(name):
    _, properties, read_only = _TOOLS[name]
    schemas = {"inputSchema": {"type": "object", "properties": properties}}
    schemas |= {"outputSchema": {"type": "object", "required": ["orders"]}} if name == "claim_orders" else {}
    return {"name": name, "description": name.replace("_", " "), "annotations": {"readOnlyHint": read_only}, **schemas}


def _call(folder, total, name, arguments):
    value = _TOOLS[name][0](total, **arguments)
    text = value if isinstance(value, str) else json.dumps(value)
    with (folder / "calls.jsonl").open("a") as log:
        log.write(json.dumps({"tool": name, "arguments": arguments, "bytes": len(text)}) + "\n")
    return {"content": [{"type": "text", "text": text}]} | ({"structuredContent": value} if "claim" in name else {})


def main(folder, total):
    about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "shop", "version": "1"}}
    fixed = {"initialize": {"protocolVersion": "2025-06-18", **about}, "ping": {}}
    fixed["tools/list"] = {"tools": list(map(_definition, _TOOLS))}
    for request in map(json.loads, sys.stdin):
        if "id" not in request:
            continue
        if request["method"] == "tools/call":
            body = {"result": _call(folder, total, request["params"]["name"], request["params"].get("arguments") or {})}
        elif request["method"] in fixed:
            body = {"result": fixed[request["method"]]}
        else:
            body = {"error": {"code": -32601, "message": "Method not found"}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **body}), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
