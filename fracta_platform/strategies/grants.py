"""What a strategy may do beyond the sandbox. The store decides that, never the strategy's own files."""

from dataclasses import dataclass

import sqlalchemy as sa

from fracta_platform.config.project import Project
from fracta_platform.governance.approvals import is_approved
from fracta_platform.governance.authorship import is_models
from fracta_platform.strategies.repository import LoadedStrategy


@dataclass(frozen=True)
class Grants:
    written_by_model: bool
    approved: bool
    """An operator promoted this code by hand, with this binding."""
    wants_external_access: bool

    @property
    def trusted(self) -> bool:
        """It may run on a machine that cannot confine it."""
        return self.approved or not self.written_by_model

    @property
    def external_access(self) -> bool:
        return self.approved and self.wants_external_access


def grants_of(db: sa.Connection, project: Project, strategy: LoadedStrategy) -> Grants:
    entry = strategy.entry
    by_model = not entry.shipped and is_models(db, project, strategy, entry.relative_path)
    return Grants(by_model, is_approved(db, strategy), entry.contract.requires.external_access)
