"""Which page to ask for next, when to stop, and whether rows are missing. No I/O happens here.

A fetch that ends without a `stop_reason` has had every row that the source admits to. Neither a short page nor the
total is taken for the end: servers cap the one, and Elasticsearch stops counting the other at 10,000.
"""

import json
from dataclasses import dataclass
from typing import Any

from fracta_strategies.definition.binding import Pagination
from fracta_strategies.staging.job import StopReason
from fracta_strategies.text import clip


class PagingError(ValueError):
    """The source is going round in circles."""


@dataclass(frozen=True)
class Page:
    """What one reply says about the paging."""

    rows: int
    fingerprint: int
    """Of the rows alone, since the rest of a reply may differ each time."""
    cursor: Any = None
    has_cursor_field: bool = True
    has_more: bool | None = None
    total: int | None = None
    truncated: bool = False


def position_param(pagination: Pagination) -> str:
    """The argument that says where a page starts. By default it is named as the mode is."""
    named = {"offset": pagination.offset_param, "cursor": pagination.cursor_param, "page": pagination.page_param}
    return named[pagination.mode] or pagination.mode


def limit_param(pagination: Pagination) -> str:
    return pagination.limit_param or "limit"


class Pager:
    """Until it is `done`: send `arguments()`, then `take` the page that came."""

    def __init__(self, pagination: Pagination | None, max_rows: int) -> None:
        self.done = False
        self.pages = 0
        self.rows = 0
        """How many to keep, which is never over `max_rows`."""
        self.total: int | None = None
        self.stop_reason: StopReason | None = None
        self.warnings: list[str] = []
        self._pagination = pagination
        self._max_rows = max_rows
        self._cursor: Any = None
        self._last_page_rows: int | None = None
        self._uneven = False
        self._seen_pages: dict[int, int] = {}
        self._seen_cursors: dict[int, int] = {}

    @property
    def is_full(self) -> bool:
        """Whether the next request serves only to learn if there is more."""
        return self.rows == self._max_rows

    def arguments(self) -> dict[str, Any]:
        """The paging arguments of the next call, by their possibly dotted names."""
        if not (pagination := self._pagination):
            return {}
        size, position = pagination.page_size, self._cursor
        if pagination.mode == "offset":
            # Some sources refuse a window that reaches past a limit, such as `from + size` past 10,000.
            size, position = min(size, self._max_rows - self.rows) or size, self.rows
        elif pagination.mode == "page":
            position = pagination.first_page + self.pages
        return {limit_param(pagination): size} | ({} if position is None else {position_param(pagination): position})

    def take(self, page: Page) -> None:
        self.pages += 1
        self._refuse_a_repeated_page(page)
        room = self._max_rows - self.rows
        self.rows += min(page.rows, room)
        if page.total is not None:
            self.total = max(self.total or 0, page.total)
        if page.truncated:
            self.stop_reason = "source_truncated"
        if page.rows > room:
            if not self._pagination and not page.truncated:
                self.total = max(self.total or 0, page.rows)
            self.stop("max_rows")
        elif self._pagination and self._leads_on(page, self._pagination):
            self._advance(page, self._pagination)
        else:
            self._end(page)

    def stop(self, reason: StopReason) -> None:
        """End early, with rows left or likely left at the source."""
        self.done = True
        self.stop_reason = reason

    def _leads_on(self, page: Page, pagination: Pagination) -> bool:
        if page.has_more is False or (pagination.mode == "cursor" and not _is_cursor(page.cursor)):
            return False
        # Sources that filter after they page send empty pages too. Only a cursor leads past one.
        return page.rows > 0 or (pagination.mode == "cursor" and page.has_more is True)

    def _advance(self, page: Page, pagination: Pagination) -> None:
        if pagination.mode == "page" and self._last_page_rows is not None:
            self._uneven = self._uneven or self._last_page_rows < pagination.page_size
        self._last_page_rows = page.rows
        if pagination.mode == "cursor":
            self._refuse_a_repeated_cursor(page.cursor, pagination)
            self._cursor = page.cursor

    def _end(self, page: Page) -> None:
        self.done = True
        if page.has_more or self.rows < (self.total or 0):
            self.stop_reason = "max_rows" if self.is_full else "source_truncated"
        if self._pagination and self.total is None and page.has_more is None:
            self._doubt_the_end(page, self._pagination)

    def _doubt_the_end(self, page: Page, pagination: Pagination) -> None:
        """Name the ways in which a source that says neither its total nor `has_more` may have kept rows back."""
        if self._uneven:
            self.warnings.append(
                f"the source sent pages shorter than page_size ({pagination.page_size}) before its last. If it still "
                "counts pages of that size, rows were skipped. Lower page_size, or give total_path."
            )
        if pagination.mode != "cursor":
            return
        if self.pages == 1 and page.rows and not page.has_cursor_field:
            self.warnings.append(f"the first page has no {pagination.next_cursor_path}, so no other was asked for.")
            if page.rows >= pagination.page_size:
                self.stop_reason = "source_truncated"
        elif not page.rows and _is_cursor(page.cursor) and page.cursor != self._cursor:
            self.warnings.append(
                "an empty page was taken for the end, though it came with a new cursor. If this source sends empty "
                "pages before its last, give has_more_path."
            )

    def _refuse_a_repeated_page(self, page: Page) -> None:
        first = self._seen_pages.setdefault(page.fingerprint, self.pages)
        if page.rows and first != self.pages and self._pagination:
            raise PagingError(
                f"it repeats page {first}, so the tool seems to ignore {position_param(self._pagination)}. "
                f"Check pagination.{self._pagination.mode}_param; if rows can be alike, ask for a unique field too."
            )

    def _refuse_a_repeated_cursor(self, cursor: Any, pagination: Pagination) -> None:
        text = json.dumps(cursor, sort_keys=True)
        if (first := self._seen_cursors.setdefault(hash(text), self.pages)) != self.pages:
            raise PagingError(
                f"it repeats the cursor {clip(text, 100)} of page {first}, so paging would never end. "
                f"Check next_cursor_path ({pagination.next_cursor_path})."
            )


def _is_cursor(value: Any) -> bool:
    """Zero is a place, whereas null, false and anything empty are ways to say that there is none."""
    return bool(value) or type(value) in (int, float)
