"""Merging an agent's branch into the user's checkout. A merge that cannot finish leaves the checkout as it was."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fracta_platform.agents.workspaces.base import Announce, archive, files_under, is_folder
from fracta_platform.agents.workspaces.git import Git, GitKilledError
from fracta_platform.agents.workspaces.index import IndexEntry, changed_files, fresh_index, read_index
from fracta_platform.agents.workspaces.rollback import Snapshot, file_above, is_file_in
from fracta_platform.errors import ConflictError, UnavailableError
from fracta_platform.util.disks import full_disk

MAX_FILES_LISTED = 20

_DELETED, _SUBMODULE = "000000", "160000"
_WRITE_FAILURE = re.compile(r"No space left|Out of diskspace|\bwrite\b")

Changes = dict[str, tuple[str, str]]
"""The mode and object id that a merge gives to each path that it changes."""


def merge_branch(
    checkout: Git, branch: str, archives: Path, announce: Announce | None = None
) -> tuple[str, str | None, list[str]]:
    """Returns the branch merged into, the merge commit (None if there was nothing new), and the files it changed."""
    into, ref = _checked_out_branch(checkout), f"refs/heads/{branch}"
    ref = checkout.commit_of(ref) or ref  # The agent may commit again between the preview and the merge.
    if checkout.try_run("merge-base", "--is-ancestor", ref, "HEAD") is not None:
        return into, None, []
    with reporting_full_disk(checkout):
        entries, changes = read_index(checkout), _preview(checkout, ref)
        # A merge that fails resets the checkout, and with it any edits hidden by assume-unchanged or skip-worktree.
        unchecked = {entry.path for entry in entries if entry.unchecked and is_file_in(checkout.directory, entry.path)}
        _check_clean(checkout, entries, unchecked & changes.keys())
        _check_nothing_in_the_way(checkout.directory, changes, {entry.path for entry in entries})
    if announce:
        announce([checkout.directory / path for path in changes])
    git, before = checkout.using(checkout.fallback_identity("fracta")), checkout.commit_of("HEAD")
    with reporting_full_disk(checkout, _size(checkout, changes)):
        snapshot = Snapshot(checkout, unchecked | changes.keys())
        try:
            message = f"Merge {branch} into {into}"
            git("merge", "--no-ff", "--commit", "--no-squash", "--no-edit", "--no-autostash", "-m", message, ref)
        except ConflictError as error:
            if git.commit_of("HEAD") != before:  # the commit was made, so there is nothing to undo
                snapshot.discard()
                raise
            try:
                failure = _explain(git, error, branch, into, changes, archives)
            finally:
                snapshot.restore(error)
            raise failure from None
    snapshot.discard()
    return into, git("rev-parse", "HEAD"), git.paths("diff-tree", "-r", "--name-only", "HEAD^", "HEAD")


@contextmanager
def reporting_full_disk(checkout: Git, needed: int = 0) -> Iterator[None]:
    """Git often says only "unable to write", so check the free space after a failed write."""
    try:
        yield
    except (ConflictError, OSError) as error:
        if isinstance(error, GitKilledError) or _WRITE_FAILURE.search(str(error)):
            git_folders = (checkout.location("--git-common-dir"), Path(tempfile.gettempdir()))
            if full := full_disk(checkout.directory, needed=needed) or full_disk(*git_folders):
                raise UnavailableError(f"Could not merge: {full} Then merge again.\n{error}") from None
        if isinstance(error, OSError):
            raise ConflictError(f"Nothing was merged: {error}") from None
        raise


def list_files(paths: list[str]) -> str:
    more = f" and {len(paths) - MAX_FILES_LISTED} more" if len(paths) > MAX_FILES_LISTED else ""
    return ", ".join(paths[:MAX_FILES_LISTED]) + more


def _checked_out_branch(checkout: Git) -> str:
    if checkout.commit_of("MERGE_HEAD"):
        raise ConflictError(
            "Nothing was merged: the checkout is in the middle of another merge.", hint="Finish or abort it."
        )
    ref = checkout.try_run("symbolic-ref", "--quiet", "HEAD")
    if ref is None:
        raise ConflictError("Nothing was merged: no branch is checked out.", hint="Switch to the branch to merge into.")
    return ref.removeprefix("refs/heads/")


def _preview(checkout: Git, ref: str) -> Changes:
    """Not just what the branch changed: where the checkout has renamed a file or folder, the merge follows it."""
    merged = checkout.try_run("merge-tree", "--write-tree", "HEAD", ref, success=(0, 1))  # 1: with conflicts
    # Git before 2.38 cannot merge without a checkout.
    trees = ("HEAD", merged.split("\n")[0]) if merged else (checkout("merge-base", "HEAD", ref), ref)
    fields = checkout.paths("diff-tree", "-r", "--no-renames", "--ignore-submodules=none", *trees)
    changes = {}
    for details, path in zip(fields[::2], fields[1::2], strict=True):
        _, mode, _, object_id, _ = details.split()
        changes[path] = (mode, object_id)
    return changes


def _size(checkout: Git, changes: Changes) -> int:
    blobs = [object_id for mode, object_id in changes.values() if mode not in (_DELETED, _SUBMODULE)]
    sizes = checkout("cat-file", "--batch-check=%(objectsize)", stdin="\n".join(blobs))
    return sum(int(size) for size in sizes.splitlines() if size.isdigit())


def _check_clean(checkout: Git, entries: list[IndexEntry], unchecked: set[str]) -> None:
    changed = changed_files(checkout, "--untracked-files=no")
    if changed:
        raise ConflictError(
            f"Nothing was merged: the checkout has uncommitted changes in {list_files(changed)}.",
            code="dirty_checkout",
            hint="Commit or stash them.",
        )
    if unchecked:
        with fresh_index(checkout, entries) as git:
            hidden = sorted(unchecked.intersection(changed_files(git, "--untracked-files=no")))
        if hidden:
            raise ConflictError(
                f"Nothing was merged: the checkout has uncommitted changes in {list_files(hidden)}, hidden by "
                "assume-unchanged or skip-worktree.",
                code="dirty_checkout",
                hint="Clear that with git update-index, then commit or stash them.",
            )


def _check_nothing_in_the_way(root: Path, changes: Changes, tracked: set[str]) -> None:
    """Git deletes ignored files silently: at a path that it writes, above it, and in a folder that becomes a file."""
    replaced = set()
    for path, (mode, _) in changes.items():
        if mode == _DELETED:
            continue
        if above := file_above(root, path):
            replaced.add(above)
        elif is_file_in(root, path):
            replaced.add(path)
        elif is_folder(root / path) and mode != _SUBMODULE:
            replaced.update(file.relative_to(root).as_posix() for file in files_under(root / path))
    if in_the_way := sorted(replaced - tracked):
        raise ConflictError(
            f"Nothing was merged: it would overwrite {list_files(in_the_way)}, which git does not track.",
            code="dirty_checkout",
            hint="Move it away.",
        )


def _explain(git: Git, error: ConflictError, branch: str, into: str, changes: Changes, archives: Path) -> ConflictError:
    """Why a merge failed. Call it before the rollback, from which it saves what was edited while hooks ran."""
    if conflicts := sorted({entry.path for entry in read_index(git) if entry.stage != "0"}):
        return ConflictError(
            f"Nothing was merged: {branch} conflicts with {into} in {list_files(conflicts)}.",
            code="merge_conflict",
            hint=f"Tell the agent to merge {into} and resolve them.",
        )
    message = f"Nothing was merged: {error}"
    if git.commit_of("MERGE_HEAD"):
        edited = [path for path in git.paths("diff-files", "--name-only", "--diff-filter=M") if path in changes]
        if edited:
            saved = archive({path: git.directory / path for path in edited}, archives)
            message += f"\nEdits made meanwhile to {list_files(edited)} are saved in {saved}."
    return ConflictError(message)
