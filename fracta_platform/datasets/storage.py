"""The datasets' files, in a folder or an S3 bucket. Only gateways open them, and only as bytes."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from fracta_platform.config.project import Project
from fracta_platform.errors import NotFoundError, UnavailableError
from fracta_platform.util.disks import explain_full_disk
from fracta_strategies.host import clip

S3_CONNECT_SECONDS = 5.0
S3_REQUEST_SECONDS = 30.0
COPY_BYTES = 2**20

_S3 = "s3://"


class DatasetStorage:
    def __init__(self, project: Project) -> None:
        self._project, self._settings = project, project.config.datasets
        self._is_s3 = (self._settings.url or "").startswith(_S3)

    def put(self, handle: str, content: Path) -> None:
        with self._explained(handle), explain_full_disk(content if self._is_s3 else Path(self._folder)):
            if not self._is_s3:
                Path(self._folder).mkdir(mode=0o700, parents=True, exist_ok=True)
            with content.open("rb") as source, self._files.open_output_stream(self._path(handle)) as target:
                shutil.copyfileobj(source, target, COPY_BYTES)

    def read(self, handle: str, offset: int, size: int) -> bytes:
        with self._explained(handle, may_be_gone=True), self._files.open_input_file(self._path(handle)) as file:
            return bytes(file.read_at(size, offset)) if offset < file.size() else b""

    def delete(self, handle: str) -> None:
        with self._explained(handle), suppress(FileNotFoundError):
            self._files.delete_file(self._path(handle))

    def _path(self, handle: str) -> str:
        return f"{self._folder}/{handle}.parquet"

    @cached_property
    def _folder(self) -> str:
        if self._is_s3:
            return str(self._settings.url).removeprefix(_S3).rstrip("/")
        folder = self._settings.folder
        return str(self._project.path(folder) if folder else self._project.state_dir / "datasets")

    @cached_property
    def _files(self) -> Any:
        from pyarrow import fs

        if not self._is_s3:
            return fs.LocalFileSystem()
        s3, root = self._settings.s3, self._project.root
        return fs.S3FileSystem(
            access_key=s3.access_key and s3.access_key.reveal(root),
            secret_key=s3.secret_key and s3.secret_key.reveal(root),
            region=s3.region,
            endpoint_override=s3.endpoint,
            connect_timeout=S3_CONNECT_SECONDS,
            request_timeout=S3_REQUEST_SECONDS,
        )

    @contextmanager
    def _explained(self, handle: str, may_be_gone: bool = False) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if may_be_gone and isinstance(error, FileNotFoundError):
                raise NotFoundError(
                    f"The rows of {handle} are not under datasets.url. A backup does not hold them.",
                    code="dataset_gone",
                    hint="Load it again. Several gateways need one datasets.url that all can reach.",
                ) from None
            message = f"The datasets' storage failed: {clip(str(error), 300)}"
            raise UnavailableError(message, code="storage_failed", hint="An operator can check datasets.url.") from None
