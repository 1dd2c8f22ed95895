import pytest
import yaml

from tests.support.events import stage_events


@pytest.fixture
def log_type(tmp_path):
    """Writes a log type for records with the field `acme`, which gives `columns` as authentication events."""

    def write(columns=None, *, name="acme", event=None, **keys):
        events = {"authentication": {"columns": columns or {"user": "who"}, **(event or {})}}
        document = {"name": name, "signature": ["acme"], "match": "acme IS NOT NULL", "events": events, **keys}
        path = tmp_path / "_log_types" / f"{name}.yaml"
        path.parent.mkdir(exist_ok=True)
        path.write_text(yaml.safe_dump(document, sort_keys=False))
        return path

    return write


@pytest.fixture
def logins(tmp_path):
    def stage(source, columns=("user",), **more):
        columns = columns if isinstance(columns, dict) else list(columns)
        return stage_events("authentication", source, columns, log_type_folders=[tmp_path / "_log_types"], **more)

    return stage
