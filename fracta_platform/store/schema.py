"""Every table of the store, for backups and schema checks."""

import importlib
import pkgutil

import sqlalchemy as sa

from fracta_platform import store
from fracta_platform.store.database import metadata


def full_schema() -> sa.MetaData:
    """`metadata`, with every module's tables registered."""
    for module in pkgutil.iter_modules(store.__path__, f"{store.__name__}."):
        importlib.import_module(module.name)
    return metadata
