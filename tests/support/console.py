"""A platform to show in the console, with markup wherever someone else's text can get in."""

import csv
import re
from contextlib import contextmanager

from tests.support.http_client import plain_client
from tests.support.projects import running_platform
from tests.support.runner import code_of, write_strategy
from tests.support.scripted_server import scripted
from tests.support.swarm import SHELL, Api, make_repository
from tests.support.waiting import eventually

MARKUP = "<img src=x onerror=alert(1)>"
ADDRESS = "https://phish.example/login"
FORMULA = "=1+1"
COMMIT = "git add -A && git commit -qm work"


@contextmanager
def console_platform(root):
    """A new project in a git repository, with an empty data folder."""
    make_repository(root)
    (root / "data").mkdir()
    agents = {"default_runtime": "shell", "agent_runtimes": {"shell": SHELL}}
    with running_platform(root, agents=agents, strategy={"data_dirs": ["data"]}) as platform:
        yield platform


def api_of(platform):
    return Api(platform.project, platform.token())


def sign_in_link(platform, token):
    path = Api(platform.project, token).ok("POST", "/console/links")["path"]
    return platform.project.control_plane_url + path


class Visitor:
    """A browser with no JavaScript. Without a token it is not signed in."""

    def __init__(self, platform, token=None):
        self.http = plain_client(base_url=platform.project.control_plane_url)
        self.csrf = ""
        if token:
            page = self.http.get(sign_in_link(platform, token), follow_redirects=True)
            self.csrf = re.search(r'name="csrf_token" value="(\w+)"', page.text)[1]

    def get(self, path):
        return self.http.get(f"/ui{path}")

    def post(self, path, **fields):
        return self.http.post(f"/ui{path}", data={"csrf_token": self.csrf, **fields})

    def follow(self, reply):
        assert reply.status_code == 303, reply.text
        return self.http.get(reply.headers["location"])


def add_logins(platform):
    """Synthetic: one address guesses a password among ordinary logins. Gives the file's name."""
    rows = [[f"2026-03-02T09:{n // 4:02}:{n % 4 * 15:02}Z", "dana", "203.0.113.9", "failure", ""] for n in range(40)]
    rows += [["2026-03-02T09:10:30Z", "dana", "203.0.113.9", "success", ""]]
    rows += [[f"2026-03-02T{n % 24:02}:20:00Z", f"user{n % 9}", f"192.0.2.{n % 9}", "success", ""] for n in range(77)]
    rows += [["2026-03-02T12:00:00Z", "lee", "192.0.2.50", "success", note] for note in (MARKUP, ADDRESS, FORMULA)]
    with (platform.root / "data/logins.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["timestamp", "user", "src_ip", "outcome", "note"], *rows])
    return "logins.csv"


def add_strategy(platform, name="greet"):
    params = {"who": {"required": True, "description": MARKUP}, "times": {"type": "int", "default": 1, "min": 1}}
    params |= {"loud": {"type": "bool", "default": False}, "others": {"type": "list", "default": []}}
    body = "return {'verdict': 'findings', 'findings': [dict(ctx.params)]}"
    write_strategy(platform.root, name, body, params=params, description=MARKUP, files={"README.md": MARKUP})


def create_as_model(platform, name, version="1", answer=1):
    contract = {"name": name, "version": version, "description": "Written by a model.", "tags": ["test"]}
    draft = {"code": code_of(f"return {{'answer': {answer}}}"), "contract": contract}
    tests = {"answer.yaml": {"expect": {"answer": answer}}}
    platform.call("strategy_create", {"name": name, **draft, "tests": tests}, token=platform.token("author"))


def add_backends(platform):
    """`siem` works, and `broken` exits at once."""
    tools = {"search": {"json": []}, "purge": {"json": []}, MARKUP: {"json": []}}  # a description repeats its name
    servers = {
        "siem": {"local": scripted(platform.root.parent / "siem", tools)},
        "broken": {"local": scripted(platform.root.parent / "broken", {}, start="exit")},
    }
    api = api_of(platform)
    api.ok("POST", "/registry/servers", {"servers": servers})
    eventually(lambda: {each["state"] for each in api.ok("GET", "/registry/status")} == {"ready", "down"})


def add_agent(platform, name):
    """One that has ended, with output, a commit and mail."""
    api = api_of(platform)
    api.run(name, f"echo '{MARKUP}'; echo '{MARKUP}' > {name}.txt; {COMMIT}")
    api.send(name, MARKUP)


def add_nodes(platform):
    """Gives the id of the host in the middle."""
    cypher = (
        "CREATE (h:Host {hostname: 'ws-042', note: $markup}), (:IP {address: '203.0.113.9'})-[:OBSERVED_ON]->(h), "
        "(:URL {value: $address})-[:OBSERVED_ON {by: $markup}]->(h), (h)-[:TAGGED]->(:Tag {name: $markup}), "
        "(h)-[:CONNECTS_TO]->(:Host {hostname: 'dc-01'}), (h)-[:TAGGED]->(:Tag {name: 'critical'}) RETURN id(h) AS id"
    )
    written = platform.call("graph_update", {"cypher": cypher, "params": {"markup": MARKUP, "address": ADDRESS}})
    return written["rows"][0]["id"]
