"""An error keeps its code and hint on its way through a route, the API client and a tool."""

import json

import anyio
import pytest

from fracta_platform.auth.roles import Caller
from fracta_platform.config.roles import Kind, Role
from fracta_platform.errors import NotFoundError, error_for
from fracta_platform.server.auth_middleware import error_response
from fracta_platform.server.tools import ERROR_META_KEY, Arguments, Tool
from fracta_strategies.errors import Hint

CALLER = Caller("dana", Role.AGENT, Kind.PERSON, "person:dana")


def over_http(error):
    response = error_response(error)
    return error_for(response.status_code, json.loads(response.body))


@pytest.mark.parametrize("hint", ["", "Try another.", Hint(cli="Pass --force.", tool="Set force.")])
def test_an_error_is_the_same_after_http(hint):
    sent = NotFoundError("No such thing.", code="unknown_thing", hint=hint)
    received = over_http(sent)
    assert (type(received), received.code) == (NotFoundError, "unknown_thing")
    assert [received.text(each) for each in Hint._fields] == [sent.text(each) for each in Hint._fields]


def test_an_older_servers_error_gets_the_code_of_its_status():
    error = error_for(409, {"error": "Taken."})
    assert (error.code, str(error)) == ("conflict", "Taken.")


def test_a_tool_words_a_relayed_hint_for_the_model():
    def handler(*_):
        raise over_http(NotFoundError("Gone.", code="gone", hint=Hint(cli="Pass --force.", tool="Set force.")))

    result = anyio.run(Tool("sample", "A tool", Arguments, handler).call, CALLER, {})
    assert (result.is_error, result.content[0].text) == (True, "Gone. Set force.")
    assert result.meta == {ERROR_META_KEY: {"code": "gone"}}
