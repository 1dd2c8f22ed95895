"""Where a key belongs, for one that was written at the wrong level of a YAML file."""

from collections.abc import Iterator
from typing import Any, get_args, get_origin

from pydantic import BaseModel

MAX_PLACES = 3


def place_hint(key: str, model: type[BaseModel]) -> str:
    """A sentence, with a space before it, that gives the key's paths in the model. Empty if it has none."""
    places = sorted({path for path in _paths(model, (), ()) if path[-1] == key}, key=lambda path: (len(path), path))
    shown = [".".join(path) if len(path) > 1 else "the top level" for path in places[:MAX_PLACES]]
    return f" It belongs at {' or '.join(shown)}." if shown else ""


def _paths(annotation: Any, prefix: tuple[str, ...], parents: tuple[type, ...]) -> Iterator[tuple[str, ...]]:
    origin = get_origin(annotation)
    if origin is None and isinstance(annotation, type) and issubclass(annotation, BaseModel):
        if annotation not in parents:
            for name, field in annotation.model_fields.items():
                path = (*prefix, field.alias or name)
                yield path
                yield from _paths(field.annotation, path, (*parents, annotation))
        return
    step = ("NAME",) if origin is dict else ("INDEX",) if origin is list else ()
    for argument in get_args(annotation):
        yield from _paths(argument, (*prefix, *step), parents)
