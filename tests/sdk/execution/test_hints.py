import pytest

from fracta_strategies import run
from fracta_strategies.errors import FractaError, Hint, MCPToolError, Notice
from fracta_strategies.execution.api import RunRequest, run_request
from fracta_strategies.execution.result import MAX_ERROR_CHARACTERS, bounded_warnings, failed
from tests.support.small_strategies import write_step


@pytest.mark.parametrize(
    ("audience", "hint"),
    [
        ("cli", "Give --mcp-config or --gateway."),
        ("python", "Give mcp_config or gateway."),
        ("tool", "An operator can set strategy.gateway_access: true."),
    ],
)
def test_an_error_is_its_cause_and_then_the_hint_for_its_reader(tmp_path, audience, hint):
    result = run_request(RunRequest(write_step(tmp_path, "return 1", "requires: {mcp: true}"), audience=audience))
    assert result.error == f"{result.strategy} requires ctx.mcp. {hint}"
    assert (result.structured_error["code"], result.structured_error["hint"]) == ("mcp_required", hint)


def test_an_audience_without_a_wording_gets_no_hint():
    result = failed(FractaError("No.", hint=Hint(cli="Use --yes.")), audience="tool")
    assert (result.error, "hint" in result.structured_error) == ("No.", False)


def test_a_long_cause_is_cut_and_its_hint_is_kept():
    result = failed(FractaError("x" * 10_000, hint="Try again."))
    assert result.error.endswith("Try again.")
    assert len(result.error) < MAX_ERROR_CHARACTERS + 100


def test_a_tool_error_keeps_its_number_and_has_a_string_code_in_the_result():
    error = MCPToolError("No.", -32603)
    assert (error.code, failed(error).structured_error["code"]) == (-32603, "tool_call_failed")


def test_a_step_passes_on_the_hint_of_the_error_that_it_raised(tmp_path):
    result = run(write_step(tmp_path, "raise __import__('fracta_strategies').FractaError('No.', hint='Say yes.')"))
    assert result.error == "Step 'Only' failed: No. Say yes."
    assert (result.structured_error["code"], result.structured_error["hint"]) == ("step_failed", "Say yes.")


def test_warnings_are_worded_for_their_reader():
    warnings = [Notice("Cut.", Hint(cli="Use --all.", tool="Set all.")), "Plain."]
    assert bounded_warnings(warnings, "tool") == ["Cut. Set all.", "Plain."]
