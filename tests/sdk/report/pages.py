"""Reads a rendered page as a browser would, and synthetic results to render."""

from html.parser import HTMLParser

from fracta_strategies.report import render_report, run_view

MARKUP = "\"'><script>alert(1)</script><a href=https://bad.example style=x>{{7*7}}"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.html, self.elements, self._texts = html, [], []
        self.feed(html)
        self.text = " ".join(" ".join(self._texts).split())

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        if self.lasttag != "style":
            self._texts.append(data)

    def find(self, tag, css_class=None):
        found = [attributes for name, attributes in self.elements if name == tag]
        return [element for element in found if not css_class or css_class in element.get("class", "").split()]

    def assert_inert(self):
        """It runs nothing, loads nothing, and links only to its own anchors."""
        self.html.encode()
        ids = [attributes["id"] for _, attributes in self.elements if "id" in attributes]
        assert len(ids) == len(set(ids))
        for tag, attributes in self.elements:
            assert tag not in {"script", "img", "link", "iframe", "object"}
            assert not [name for name in attributes if name in {"style", "src"} or name.startswith("on")]
            assert "href" not in attributes or attributes["href"].removeprefix("#") in ids


def run_of(result, **members):
    return {"status": "complete", "strategy": "demo", "result": result, "receipt": {"partial": False}, **members}


def page_of(run, **options):
    return Page(render_report(run_view(run, **options)))


def sigma_hunt():
    rules = [("LSASS memory dump", "critical"), ("Encoded PowerShell command line", "high"), ("New run key", "medium")]
    findings = [
        {
            "id": f"5ef9853e-4d0e-4a70-846f-a9ca37d876d{number}",
            "title": title,
            "level": level,
            "author": "Synthetic rule",
            "tags": ["attack.execution", "attack.t1059.001"],
            "matches": 3 + number,
            "hosts": ["ws-23"],
            "first_seen": f"2025-03-03T09:{number}0:00Z",
            "last_seen": f"2025-03-03T09:{number}7:30Z",
            "examples": [{"Image": "C:\\Windows\\System32\\rundll32.exe", "CommandLine": "rundll32 comsvcs.dll"}],
        }
        for number, (title, level) in enumerate(rules)
    ]
    coverage = {"evaluated": 1204, "no_source": 310, "missing_sources": [{"source": "ps_script", "rules": 160}]}
    table = {
        "source": "evidence/ws-23.zip",
        "rows": 6026,
        "bytes": 4_200_000,
        "log_types": {"sysmon": 6000, "windows_security": 26},
        "other_events": 1200,
        "duplicates": 1,
        "unparsed": 4,
        "assumed": ["Times with no year are in 2025."],
    }
    return run_of(
        {"verdict": "findings", "findings": findings, "findings_total": 41, "coverage": coverage},
        strategy="sigma-hunt",
        receipt={"partial": True, "tables": {"events": table}, "sandbox": {"landlock": 6, "seccomp": True}},
    )
