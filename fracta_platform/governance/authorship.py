"""Which code is a model's: what `strategy_create` wrote, and what a merge changed that no operator made.

The mark is on the strategy's name or folder as well as its hash, since editing one line is no review of the others.
It is always stored before the files are written.
"""

import os
import unicodedata
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa

from fracta_platform.config.project import CONFIG_NAME, Project
from fracta_platform.errors import ConflictError, ForbiddenError
from fracta_platform.governance.revision import StrategyRevision
from fracta_platform.store.database import Store, upsert
from fracta_platform.store.governance import created, merged_paths, model_code
from fracta_strategies.host import BINDING, LOG_TYPES, clip

_NOT_RUN = ("readme.md/", "tests/", "fixtures/")


def is_models(db: sa.Connection, project: Project, strategy: StrategyRevision, relative_path: str) -> bool:
    """`relative_path` is the strategy's directory within `strategy.dir`."""
    path, merged = merged_paths.c.path, []
    for key in _keys_of_strategy(project, relative_path):
        inside = sa.and_(_under(key), *(~_under(key + name) for name in _NOT_RUN))
        links_above = [key[: end + 1] for end, character in enumerate(key) if character == "/"]
        merged += [inside, path.in_(links_above)]
    return was_created(db, strategy) or bool(db.scalar(sa.select(sa.exists().where(sa.or_(*merged)))))


def was_created(db: sa.Connection, strategy: StrategyRevision) -> bool:
    """Whether `strategy_create` has written this name, or this very code is known to be a model's."""
    by_name = sa.exists().where(created.c.name == strategy.name)
    return bool(db.scalar(sa.select(by_name | sa.exists().where(model_code.c.code_sha256 == strategy.code_sha256))))


def mark_code(db: sa.Connection, code_sha256: str) -> None:
    db.execute(upsert(db, model_code).values(code_sha256=code_sha256).on_conflict_do_nothing())


def forget_place(db: sa.Connection, project: Project, name: str, relative_path: str) -> None:
    """After a strategy is removed, what the operator puts under its name and in its folder is the operator's."""
    db.execute(created.delete().where(created.c.name == name))
    db.execute(merged_paths.delete().where(_under(_key(project, _folder(project) / relative_path))))


class ModelMerge:
    """Marks the files of one merge that no operator makes."""

    def __init__(self, project: Project, store: Store) -> None:
        self._project, self._store = project, store
        self._added: list[str] = []

    @contextmanager
    def recording(self) -> Iterator[None]:
        """Takes the marks back if the merge is refused and leaves the checkout as it was."""
        try:
            yield
        except ConflictError as error:
            if self._added and error.code in ("merge_conflict", "dirty_checkout"):
                with self._store.write() as db:
                    delete = merged_paths.delete().where(merged_paths.c.path == sa.bindparam("added"))
                    db.execute(delete, [{"added": key} for key in self._added])
            raise

    def mark(self, paths: Collection[Path]) -> None:
        """Refuses the files that govern every strategy, since no promotion would ever review them."""
        project = self._project
        governing = [_folder(project) / LOG_TYPES, project.config_path or project.root / CONFIG_NAME]
        prefixes = tuple(_key(project, each) for path in governing for each in (path, path.resolve()))
        keys = {_key(project, path) for path in paths}
        for key in sorted(keys):
            if key.startswith(prefixes) or any(prefix.startswith(key) for prefix in prefixes):
                raise ForbiddenError(
                    f"Nothing was merged: it changes {clip(key.rstrip('/'), 200)}, which governs every strategy.",
                    code="operator_merge_required",
                    hint="An operator must make this merge.",
                )
        if keys:
            with self._store.write() as db:
                insert = upsert(db, merged_paths).on_conflict_do_nothing().returning(merged_paths.c.path)
                self._added += db.scalars(insert, [{"path": key} for key in keys])


def _folder(project: Project) -> Path:
    return project.path(project.config.strategy.dir)


def _keys_of_strategy(project: Project, relative_path: str) -> set[str]:
    """Discovery follows links, so a strategy's files may also be changed under another path."""
    directory = _folder(project) / relative_path
    bindings = [directory / BINDING]
    if overrides := project.config.strategy.bindings_dir:
        bindings.append(project.path(overrides) / relative_path / BINDING)
    paths = [directory, *filter(os.path.lexists, bindings)]
    return {_key(project, each) for path in paths for each in (path, Path(os.path.realpath(path)))}


def _key(project: Project, path: Path) -> str:
    """Relative, so that the project can move, and ending in a slash. Folded, as macOS folds file names."""
    root = project.root if path.is_relative_to(project.root) else project.root.resolve()
    relative = os.fsencode(os.path.relpath(path, root)).decode(errors="backslashreplace")
    return "" if relative == "." else unicodedata.normalize("NFC", relative).casefold() + "/"


def _under(key: str) -> sa.ColumnElement[bool]:
    return merged_paths.c.path.startswith(key, autoescape=True)
