"""Finding a tool's rows and paging unaided."""

import json
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fracta_strategies.connections.mcp.tools import ToolReply
from fracta_strategies.definition.binding import SourceBinding
from fracta_strategies.definition.template_values import TemplateValues
from fracta_strategies.errors import FetchError
from fracta_strategies.execution import database
from fracta_strategies.staging.fetch.arguments import fetch_arguments
from fracta_strategies.staging.fetch.discovery import ToolDiscovery
from fracta_strategies.staging.pipeline import stage
from fracta_strategies.staging.plan import StagingContext, StagingPlan, ToolSource

NUMBER, TEXT = {"type": "integer"}, {"anyOf": [{"type": "string"}, {"type": "null"}]}
ROWS = [{"n": 0}, {"n": 1}]
DEFINITIONS = {"Paging": {"properties": {"after": TEXT, "first": {**NUMBER, "default": 2}}}}


class Tool:
    """An argument that `answer` does not take is an error."""

    def __init__(self, answer):
        self.answer, self.calls = answer, []

    def call(self, name, arguments, timeout):
        self.calls.append(arguments)
        value = self.answer(**arguments)
        if isinstance(value, ToolReply):
            return value
        return ToolReply([{"type": "text", "text": value if isinstance(value, str) else json.dumps(value)}])


def load(tool, properties=None, read_only=True, **arguments):
    tools, values = ToolDiscovery(tool), TemplateValues({}, {})
    binding = SourceBinding(mcp_tool="a.b", mcp_args=arguments)
    found = tools.discover("t", binding, values, {"properties": properties, "$defs": DEFINITIONS}, read_only)
    source = ToolSource(tools, fetch_arguments("t", found.binding, values), values)
    with closing(database.connect()) as db, tempfile.TemporaryDirectory() as folder:
        dataset = stage(StagingPlan("t", source, binding=found.binding), StagingContext(db, Path(folder)))
        return db.execute(dataset.select).fetchall(), dataset.receipt, found


def numbers(start, size, total):
    return [{"n": n} for n in range(start, min(start + size, total))]


@pytest.mark.parametrize(
    ("reply", "where"),
    [
        (ROWS, "the top-level list"),
        ({"result": ROWS}, "result"),
        ({"shop": "a", "orders": ROWS, "tags": ["x"]}, "orders"),
        ({"data": {"viewer": {"nodes": ROWS}}}, "data.viewer.nodes"),
        ({"columns": ["n"], "values": [[0], [1]]}, "values"),
        ({"columns": [{"name": "n"}], "rows": [[0], [1]]}, "rows"),
        ('{"n": 0}\n{"n": 1}\n', "one JSON object on each line"),
        (f"Found these:\n```json\n{json.dumps(ROWS)}\n```", "the top-level list"),
        ([0, 1], "one value in each row"),
        (ToolReply([{"type": "text", "text": json.dumps(row)} for row in ROWS]), "the top-level list"),
        (ToolReply([{"type": "text", "text": "Done."}], {"found": ROWS, "shop": "a"}), "found"),
    ],
)
def test_the_rows_are_found_in_one_call(reply, where):
    rows, receipt, found = load(tool := Tool(lambda: reply), read_only=False)
    assert (rows, receipt.partial, found.found["rows_at"], len(tool.calls)) == ([(0,), (1,)], False, where, 1)


def test_other_lists_are_named():
    _, _, found = load(Tool(lambda: {"users": ROWS, "groups": ROWS[:1]}))
    assert "For those of groups, set items_path" in found.warnings[0]


def test_an_error_in_the_body_is_no_row():
    with pytest.raises(FetchError, match="no such index"):
        load(Tool(lambda: {"error": "no such index"}))


def paging_tools(total, cap):
    def by_token(pageToken=None, maxResults=10):  # noqa: N803
        end = (start := int(pageToken or 0)) + min(maxResults, cap)
        return {"things": numbers(start, end - start, total)} | ({"nextPageToken": str(end)} if end < total else {})

    def by_cursor_alone(cursor=None):
        end = int(cursor or 0) + cap
        info = {"endCursor": str(end), "hasNextPage": end < total}
        return {"data": {"nodes": numbers(end - cap, cap, total), "pageInfo": info}}

    def by_page(first):
        def answer(page=first, per_page=10):
            return numbers((page - first) * min(per_page, cap), min(per_page, cap), total) if page >= first else []

        return answer

    def by_nested_cursor(paging):
        end = (start := int(paging.get("after") or 0)) + min(paging["first"], cap)
        return {"nodes": numbers(start, end - start, total), "pageInfo": {"endCursor": end, "hasNextPage": end < total}}

    def by_own_name(resume="0"):
        end = int(resume) + cap
        return {"meta": {"resume": str(end) if end < total else None}, "items": numbers(end - cap, cap, total)}

    return [
        (by_nested_cursor, {"paging": {"anyOf": [{"$ref": "#/$defs/Paging"}, {"type": "null"}]}}),
        (by_own_name, {"resume": TEXT}),
        (lambda body: numbers(body["offset"], cap, total), {"body": {"properties": {"offset": NUMBER}}}),
        (by_token, {"pageToken": TEXT, "maxResults": NUMBER}),
        (by_cursor_alone, {"cursor": TEXT}),
        (lambda skip=0, top=10: numbers(skip, min(top, cap), total), {"skip": NUMBER, "top": NUMBER}),
        (by_page(0), {"page": NUMBER, "per_page": NUMBER}),
        (by_page(1), {"page": NUMBER, "per_page": NUMBER}),
        (by_page(1), {"page": {**NUMBER, "default": 1}, "per_page": {**NUMBER, "maximum": cap}}),
    ]


@pytest.mark.parametrize("style", range(9))
@settings(max_examples=4, deadline=None, derandomize=True)
@given(total=st.integers(0, 12), cap=st.integers(2, 5))
def test_every_row_comes_once_however_the_tool_pages(total, cap, style):
    answer, properties = paging_tools(total, cap)[style]
    rows, receipt, _ = load(Tool(answer), properties)
    assert (rows, receipt.partial) == ([(n,) for n in range(total)], False)


def test_a_page_size_that_is_refused_is_lowered():
    def answer(offset, limit):
        return numbers(offset, limit, 150) if limit <= 100 else ToolReply([], is_error=True)

    assert len(load(Tool(answer), {"offset": NUMBER, "limit": NUMBER})[0]) == 150


def test_a_start_that_may_be_a_time_is_not_paged():
    load(tool := Tool(lambda: ROWS), {"start": NUMBER, "from": NUMBER})
    assert tool.calls == [{}]


def test_a_caller_who_pages_by_hand_gets_that_page():
    tool = Tool(lambda offset: {"rows": numbers(offset, 2, 9), "total": 9})
    rows, receipt, _ = load(tool, {"offset": NUMBER}, offset=4)
    assert (rows, receipt.partial) == ([(4,), (5,)], True)


@pytest.mark.parametrize(("total", "partial"), [(9, True), (2, False)])
def test_a_reply_that_fills_the_tools_default_limit_is_partial(total, partial):
    tool = Tool(lambda limit=3: numbers(0, limit, total))
    assert load(tool, {"limit": {**NUMBER, "default": 3}}, read_only=False)[1].partial == partial
    assert tool.calls == [{}]


@pytest.mark.parametrize(
    ("reply", "properties", "arguments"),
    [
        (ROWS, {"options": {"$ref": "#/$defs/Paging"}}, {}),
        (ROWS, {"body": {"type": "object"}}, {"body": {"size": 2}}),
        (ROWS, {"limit": TEXT}, {"limit": "2"}),
        ({"meta": {"resume": "c2"}, "items": ROWS}, {"resume": TEXT}, {}),
    ],
)
def test_one_call_is_partial_wherever_the_limit_or_cursor_is(reply, properties, arguments):
    tool = Tool(lambda **_: reply)
    assert load(tool, properties, read_only=False, **arguments)[1].partial
    assert tool.calls == [arguments]


def test_an_offset_inside_a_filter_is_not_paged():
    load(tool := Tool(lambda: ROWS), {"q": TEXT, "zone": {"properties": {"offset": NUMBER}}})
    assert tool.calls == [{}]


def test_nested_paging_keeps_the_other_arguments_beside_it():
    tool = Tool(lambda body: numbers(body["offset"], body["limit"], body["up_to"]))
    properties = {"body": {"properties": {"offset": NUMBER, "limit": NUMBER}}}
    assert len(load(tool, properties, body={"up_to": 5, "limit": 2})[0]) == 5


def test_a_binding_found_on_a_short_reply_notices_a_later_full_one():
    _, receipt, found = load(Tool(lambda: ROWS), {"limit": {**NUMBER, "default": 3}})
    source = ToolSource(Tool(lambda: numbers(0, 3, 9)), {}, TemplateValues({}, {}))
    with closing(database.connect()) as db, tempfile.TemporaryDirectory() as folder:
        later = stage(StagingPlan("t", source, binding=found.binding), StagingContext(db, Path(folder)))
    assert (receipt.partial, later.receipt.partial) == (False, True)


@pytest.mark.parametrize(
    ("beside", "properties", "arguments", "partial"),
    [
        ({"checkpoint": "c2"}, {"checkpoint": TEXT}, {}, True),
        ({"meta": {"afterId": 17}}, {"after_id": NUMBER}, {}, True),
        ({"since": "c2"}, {"since": {**TEXT, "description": "From the previous reply."}}, {}, True),
        ({"checkpoint": ""}, {"checkpoint": TEXT}, {}, False),
        ({"checkpoint": None}, {"checkpoint": TEXT}, {}, False),
        ({"checkpoint": "c2"}, {"q": TEXT}, {}, False),
        ({"shop": "a"}, {"shop": TEXT}, {"shop": "a"}, False),
        ({"shop": "a"}, {"shop": {**TEXT, "default": "a"}}, {}, False),
        ({"view": "full"}, {"view": {"enum": ["full", "brief"]}}, {}, False),
        ({"region": "eu", "endTime": "now"}, {"region": TEXT, "end_time": TEXT}, {}, False),
        ({"verbose": True, "limit": 50}, {"verbose": {"type": "boolean"}, "limit": NUMBER}, {}, False),
    ],
)
def test_a_member_named_like_an_unsent_argument_is_a_sign_of_more(beside, properties, arguments, partial):
    tool = Tool(lambda **_: {"items": ROWS, **beside})
    assert load(tool, properties, **arguments)[1].partial == partial
    assert tool.calls == [arguments]


def test_rows_that_are_keyed_by_id_are_paged_to_the_end():
    def answer(offset=0, limit=2):
        return {"total": 5, "users": {f"u{row['n']}": row for row in numbers(offset, min(limit, 2), 5)}}

    rows, receipt, found = load(Tool(answer), {"offset": NUMBER, "limit": NUMBER})
    assert (rows, receipt.partial, found.found["rows_at"]) == ([(f"u{n}", n) for n in range(5)], False, "users.*")
