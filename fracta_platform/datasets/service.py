"""The stored datasets, and all else that a caller can name as a table. No data is parsed here."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from fracta_platform.auth.roles import Caller
from fracta_platform.config.project import Project
from fracta_platform.datasets import records
from fracta_platform.datasets.files import DataFile, list_files
from fracta_platform.datasets.records import DatasetRecord
from fracta_platform.datasets.references import handles_in
from fracta_platform.datasets.storage import DatasetStorage
from fracta_platform.errors import BadRequestError, ForbiddenError
from fracta_platform.proxy.pool import Backends
from fracta_platform.runner.data_messages import PART_BYTES, NewDataset
from fracta_platform.runs import sessions
from fracta_platform.store.database import Store
from fracta_platform.util.times import iso_time
from fracta_strategies.host import clip

MAX_LISTED = 30
MAX_LISTED_CHARACTERS = 200


class DatasetSummary(BaseModel):
    dataset: str
    source: str
    rows: int
    partial: bool | None = None
    expires_at: str
    owner: str | None = None
    """Set on another caller's, which only an operator sees."""


class DatasetDetails(DatasetSummary):
    created_at: str
    session_id: str
    stored_bytes: int
    profile: dict[str, Any]
    receipt: dict[str, Any]


class SourceSummary(BaseModel):
    name: str
    description: str | None = None
    log_type: str | None = None


class DataListing(BaseModel):
    files: list[DataFile]
    sources: list[SourceSummary]
    datasets: list[DatasetSummary]
    notes: list[str] | None = None


@dataclass(frozen=True)
class DatasetService:
    project: Project
    store: Store
    backends: Backends
    storage: DatasetStorage

    def listing(self, caller: Caller, limit: int = MAX_LISTED) -> DataListing:
        files, note = list_files(self.project, self.backends.secret_files())
        with self.store.read() as db:
            latest, count = records.latest(db, caller, self.store.now(), limit)
        sources = [
            SourceSummary(name=name, description=_short(source.description) or None, log_type=source.log_type)
            for name, source in self.project.config.sources.items()
            if source.stager == "fetch"
        ]
        notes = [note] if note else []
        notes += [f"{count - limit:,} older datasets are left out."] if count > limit else []
        datasets = [_summary(caller, record) for record in latest]
        return DataListing(files=files, sources=sources, datasets=datasets, notes=notes or None)

    def details(self, caller: Caller, handle: str) -> DatasetDetails:
        record = self.record(caller, handle)
        return DatasetDetails(
            **_summary(caller, record).model_dump(),
            created_at=iso_time(record.created_at),
            session_id=record.session_id,
            stored_bytes=record.stored_bytes,
            profile=record.description.profile,
            receipt=record.description.receipt,
        )

    def record(self, caller: Caller, handle: str) -> DatasetRecord:
        with self.store.read() as db:
            return records.get(db, caller, handle, self.store.now())

    def remove(self, caller: Caller, handle: str) -> None:
        with self.store.write() as db:
            records.expire(db, records.get(db, caller, handle, self.store.now()).handle, self.store.now())
        self.delete_expired()

    def delete_expired(self) -> None:
        with self.store.read() as db:
            handles = records.expired(db, self.store.now())
        for handle in handles:
            self.storage.delete(handle)
            with self.store.write() as db:
                records.forget(db, handle)

    def part_for_run(self, run: Caller, session_id: str, handle: str, offset: int) -> bytes:
        """A run reads only the datasets that it was given, whoever started it and whatever else they own."""
        with self.store.read() as db:
            if handle not in handles_in(sessions.get(db, run, session_id).tables):
                raise ForbiddenError("This run was not given that dataset.", code="dataset_not_given")
        return self.storage.read(handle, offset, PART_BYTES)

    def reserve_for_run(self, run: Caller, session_id: str, new: NewDataset) -> str:
        with self.store.write() as db:
            if sessions.get(db, run, session_id).kind == "run":
                raise ForbiddenError("A strategy's run cannot store a dataset.")
            quota = self.project.config.datasets.quota
            return records.reserve(db, run.owner, session_id, new, quota, self.store.now())

    def reserved_bytes(self, session_id: str, handle: str) -> int:
        with self.store.read() as db:
            return records.reserved_bytes(db, handle, session_id, self.store.now())

    def store_for_run(self, session_id: str, handle: str, content: Path) -> None:
        reserved = self.reserved_bytes(session_id, handle)
        try:
            if content.stat().st_size != reserved:
                raise BadRequestError("The dataset's size is not the one that was reserved.")
            self.delete_expired()
            self.storage.put(handle, content)
        except BaseException:
            with self.store.write() as db:
                records.expire(db, handle, self.store.now())
            raise
        with self.store.write() as db:
            records.mark_stored(db, handle, self.store.now() + self.project.config.datasets.lifetime)


def _summary(caller: Caller, record: DatasetRecord) -> DatasetSummary:
    receipt = record.description.receipt
    arguments = f" {receipt['arguments']}" if receipt.get("arguments") else ""
    return DatasetSummary(
        dataset=record.handle,
        source=_short(f"{receipt.get('source', '')}{arguments}"),
        rows=record.description.rows,
        partial=record.description.partial or None,
        expires_at=iso_time(record.expires_at),
        owner=None if record.owner == caller.owner else record.owner,
    )


def _short(text: str) -> str:
    return clip(text, MAX_LISTED_CHARACTERS)
