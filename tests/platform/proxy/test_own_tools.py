import json
from typing import Any

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fracta_platform.apps.gateway import Extension
from fracta_platform.config.roles import Role
from fracta_platform.errors import BadRequestError, NotFoundError
from fracta_platform.server.tools import MAX_REPLY_BYTES, Arguments, Tool
from tests.platform.proxy.conftest import gateway_over


class Sample(Arguments):
    name: str
    tags: list[str] = []
    params: dict[str, Any] | None = None
    force: bool = False
    limit: int | None = None


def raising(error):
    def handler(caller, arguments):
        raise error

    return handler


HANDLERS = {
    "rows": lambda *_: {"rows": [{"n": n} for n in range(100_000)]},
    "cell": lambda *_: {"cell": "é" * 5_000_000},
    "text": lambda *_: "é" * 5_000_000,
    "refusal": raising(NotFoundError("x" * 5_000_000)),
    "bug": raising(KeyError("synthetic-secret")),
}


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    tools = [Tool(name, "A tool", Arguments, handler) for name, handler in HANDLERS.items()]
    tools.append(
        Tool("sample", "A tool", Sample, lambda caller, given: {**dict(given), "by": caller.name}, Role.AUTHOR)
    )
    with gateway_over(tmp_path_factory.mktemp("own"), {}, lambda _: Extension(tools)) as gateway:
        yield gateway


def test_a_tool_is_listed_to_and_run_for_only_the_roles_that_cover_it(gateway):
    assert ["sample" in gateway.tools(role) for role in ("agent", "author", "operator")] == [False, True, True]
    assert "needs the author role" in gateway.error("sample", {"name": "a"}, "agent")
    assert "Did you mean" not in gateway.error("sampl", {}, "agent")
    assert gateway.json("sample", {"name": "a"}, "author")["by"] == "local-author"


@pytest.mark.parametrize("tool", ["rows", "cell"])
def test_a_huge_result_is_valid_json_within_the_cap_and_says_that_it_was_cut(gateway, tool):
    text = gateway.text(tool)
    assert len(text.encode()) <= MAX_REPLY_BYTES
    assert json.loads(text)["truncated"] is True
    assert json.loads(text)["shortened"]


def test_huge_text_and_a_huge_error_say_how_much_was_cut(gateway):
    text, error = gateway.text("text"), gateway.error("refusal")
    assert max(len(text.encode()), len(error.encode())) <= MAX_REPLY_BYTES
    assert text.endswith("of 10000000 bytes are left out]")
    assert error.endswith("more characters]")


def test_an_internal_error_goes_to_the_log_and_not_to_the_caller(gateway, caplog):
    assert gateway.error("bug") == "bug failed inside fracta (KeyError). See the log."
    assert "Traceback" in caplog.text


def test_strings_are_read_as_the_types_that_they_stand_for():
    strings = {"name": "[1]", "tags": "dns, hunt", "params": '{"top": 3}', "force": "true", "limit": "5"}
    typed = {"name": "[1]", "tags": ["dns", "hunt"], "params": {"top": 3}, "force": True, "limit": 5}
    assert dict(Sample.checked(strings)) == dict(Sample.checked(typed)) == typed
    assert Sample.checked({"name": "a", "tags": '["a,b"]', "params": "", "limit": None}) == Sample(
        name="a", tags=["a,b"]
    )


def test_bad_arguments_are_all_named_with_what_the_tool_takes():
    with pytest.raises(BadRequestError) as caught:
        Sample.checked({"nam": "a", "limit": "many"})
    for words in ("name is required", "nam is unknown", "limit: ", "takes: name, tags, params, force, limit"):
        assert words in str(caught.value)


def test_the_schema_spends_no_tokens_on_titles_or_nulls():
    assert Sample.input_schema()["properties"]["limit"] == {"type": "integer"}


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text('[]{}",: a1\ud800'),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner, max_size=3),
    max_leaves=5,
)


@given(st.dictionaries(st.sampled_from([*Sample.model_fields, "other", "\ud800"]), values))
def test_any_arguments_are_either_read_or_refused_in_words(given):
    try:
        outcome = Sample.checked(given)
    except BadRequestError as error:
        outcome = str(error)
    assert isinstance(outcome, Sample) or outcome.startswith("Bad arguments: ")
