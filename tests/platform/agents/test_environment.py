"""What an agent inherits."""

from tests.support.swarm import running_swarm, swarm_project


def test_the_variables_of_a_backend_that_is_added_later_are_hidden(tmp_path, monkeypatch):
    for name in ("IN_ENV", "IN_ARGS", "ORDINARY"):
        monkeypatch.setenv(name, "set")
    backend = {"local": {"command": "true", "args": ["${IN_ARGS}"], "env": {"T": "${IN_ENV}"}}}
    with running_swarm(swarm_project(tmp_path)) as swarm:
        swarm.ok("POST", "/registry/servers", {"servers": {"r": backend}})
        swarm.run("a", 'echo "$IN_ENV,$IN_ARGS,$ORDINARY"')
        assert swarm.log("a") == ",,set\n"
