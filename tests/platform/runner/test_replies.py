import pytest

from fracta_platform.runner.errors import RunAbortedError, busy, interrupted
from fracta_platform.runner.replies import last_frame, value_of
from fracta_strategies.errors import FractaError, Hint, UsageError


def received(error):
    def work():
        raise error

    with pytest.raises(FractaError) as raised:
        value_of(last_frame(work))
    return raised.value


@pytest.mark.parametrize(
    "error",
    [
        busy("it is stopping"),
        interrupted("its process was lost"),
        RunAbortedError("Too slow.", phase="execution", code="run_timeout", hint="Give it less data."),
        UsageError("No such table.", hint=Hint(cli="Use --table.", tool="Pass tables.")),
    ],
)
def test_an_error_crosses_the_socket_with_its_code_and_hint(error):
    copy = received(error)
    for field in ("message", "code", "hint", "category", "phase"):
        assert getattr(copy, field) == getattr(error, field)
    assert isinstance(copy, RunAbortedError) == isinstance(error, RunAbortedError)


def test_a_bug_is_an_internal_error_of_bounded_size():
    error = received(KeyError("x" * 100_000))
    assert error.code == "internal_error"
    assert "KeyError" in error.message
    assert len(error.message) < 4100
