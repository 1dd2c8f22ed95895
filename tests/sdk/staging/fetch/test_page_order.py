"""Pages that overlap, that start at an unknown number, or whose arguments the binding sets too."""

import pytest

from fracta_strategies.definition.paging import Pagination
from tests.sdk.staging.fetching import Tool, numbers_of, receipt_of, run_with, saying, text_reply, write_strategy

OFFSET = {"mode": "offset"}
CURSOR = {"mode": "cursor", "next_cursor_path": "next"}


@pytest.fixture
def fetch(tmp_path):
    def fetched(tool, pagination=OFFSET, **binding):
        return run_with(tool, write_strategy(tmp_path, **{"items_path": "rows"} | binding, pagination=pagination))

    return fetched


def page(numbers=(), **more):
    return {"rows": [{"n": n} for n in numbers], **more}


def hits(*ids):
    return {"rows": [{"_index": index, "_id": id, "_source": {"n": 1}} for index, id in ids]}


@pytest.mark.parametrize(
    ("pages", "binding"),
    [
        ([page(range(100), total=250), page(range(70, 170), total=250), page(range(200, 250), total=250)], {}),
        ([page([0, 1, 2]), page([2, 1, 3])], {}),
        ([page([0, 1], total=4), page([2, 3], total=5), page([4], total=5)], {"total_path": "total"}),
        ([page([0, 1], total=5), page([3, 4], total=4)], {}),
        ([page([0, 1, 2]), page([3, 0])], {"id_path": "n"}),
        ([hits("a1", "a2"), hits("a3", "a1")], {}),
        (["n\n0\n1\n2\n", "n\n1\n2\n3\n"], {"response_format": "csv"}),
        (["n\n0\n1\n", "n\n2\n0\n"], {"response_format": "csv", "id_path": "n"}),
    ],
)
def test_rows_that_moved_between_pages_make_it_partial(fetch, pages, binding):
    result = fetch(saying(*pages, "n\n" if isinstance(pages[0], str) else page()), **binding)
    assert (result.partial, receipt_of(result)["stop_reason"]) == (True, "source_changed")


@pytest.mark.parametrize(
    "pages",
    [
        [page([0, 7, 7]), page([7, 7, 1])],
        [page([0, 1, 2]), page([2, 3, 0])],
        [page([5, 0, 1, 0, 1]), page([0, 1, 0, 1, 6])],
        [hits("a1", "a2"), hits("b1", "b2")],
        [page([0, 1], total=2, next="a", truncated=True), page([2], total=1, next="b"), page(total=0, next="c")],
    ],
)
def test_equal_rows_and_the_signals_of_middle_pages_are_no_alarm(fetch, pages):
    result = fetch(saying(*pages, page()))
    assert (receipt_of(result).get("stop_reason"), result.warnings) == (None, [])


def test_a_time_out_on_a_middle_page_is_not_forgotten(fetch):
    assert fetch(saying(page([0], timed_out=True), page([1]), page())).partial


def test_a_mistyped_id_path_is_named(fetch):
    assert "no row has its id_path, idd" in fetch(saying(page([0]), page()), id_path="idd").warnings[0]


def test_a_new_cursor_leads_past_empty_pages_but_not_for_ever(fetch):
    assert numbers_of(fetch(saying(page(next="a"), page(next="b"), page([0])), CURSOR)) == [0]
    endless = Tool(lambda given: page([] if "cursor" in given else [0], next=given.get("cursor", 0) + 1))
    assert fetch(endless, CURSOR).partial
    assert not fetch(endless, CURSOR, ignore_signals="next").partial


NUMBERINGS = {
    "from 0": lambda rows, number: page(rows[number * 100 :][:100]),
    "from 1, 0 is empty": lambda rows, number: page(rows[(number - 1) * 100 : number * 100] if number else []),
    "from 1, 0 is 1": lambda rows, number: page(rows[max(number - 1, 0) * 100 :][:100]),
    "from 1, 0 fails": lambda rows, number: (
        page(rows[(number - 1) * 100 :][:100]) if number else text_reply("page must be positive", is_error=True)
    ),
    "from 1, 0 is prose": lambda rows, number: page(rows[(number - 1) * 100 :][:100]) if number else "Bad page",
}


@pytest.mark.parametrize("size", [0, 50, 250])
@pytest.mark.parametrize("numbering", NUMBERINGS)
def test_the_first_page_is_found_out(fetch, numbering, size):
    result = fetch(Tool(lambda given: NUMBERINGS[numbering](range(size), given["page"])), {"mode": "page"})
    assert (numbers_of(result), result.partial, result.warnings) == (list(range(size)), False, [])


def test_one_error_on_page_0_does_not_skip_it(fetch):
    tool = saying(text_reply("backend restarting", is_error=True), page([0]), page([1]), page())
    assert numbers_of(fetch(tool, {"mode": "page"})) == [0, 1]
    assert [call["page"] for call in tool.calls] == [0, 0, 1, 2]


def test_a_page_0_that_is_taken_from_the_end_is_refused(fetch):
    tool = Tool(lambda given: page(range(250)[(given["page"] - 1) * 100 :][:100]))
    assert "Set pagination.first_page" in fetch(tool, {"mode": "page"}).error


@pytest.mark.parametrize("given", [{}, {"first_page": 1}])
def test_an_unknown_first_page_stays_unknown_between_processes(given):
    sent = Pagination(mode="page", **given).model_dump_json()
    assert Pagination.model_validate_json(sent).knows_first_page == bool(given)


@pytest.mark.parametrize(
    ("arguments", "pagination"),
    [
        ({"limit": 5}, OFFSET),
        ({"offset": 5}, OFFSET),
        ({"page": 2}, {"mode": "page"}),
        ({"body": {"size": 5}}, CURSOR | {"limit_param": "body.size"}),
    ],
)
def test_an_argument_that_paging_would_overwrite_is_refused(fetch, arguments, pagination):
    result = fetch(tool := saying(page()), pagination, mcp_args=arguments)
    assert ("page_size" in result.error, "max_rows" in result.error, tool.calls) == (True, True, [])


def test_a_starting_cursor_is_sent(fetch):
    fetch(tool := saying(page()), CURSOR, mcp_args={"cursor": "*"})
    assert tool.calls == [{"cursor": "*", "limit": 100}]
