import pytest


@pytest.mark.parametrize(
    ("method", "path", "body", "code"),
    [
        ("GET", "/agents/nobody/watch", None, "unknown_agent"),
        ("POST", "/agents", {"task": "a", "runtime": "other"}, "unknown_runtime"),
        ("POST", "/agents", {"task": "a", "tier": "other"}, "unknown_tier"),
        ("POST", "/agents", {"task": "chessmaster"}, "name_taken"),
        ("POST", "/messages", {"to": "chessmaster", "message": '"' * 20_000}, "too_large"),
    ],
)
def test_a_refusal_has_a_code(swarm, method, path, body, code):
    assert swarm.request(method, path, body).json()["code"] == code
