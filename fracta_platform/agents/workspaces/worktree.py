"""A git worktree as a workspace.

Before one is removed, its commits, index, edits and untracked files go under a ref. Then every file on disk is compared
with that ref, and what it does not hold goes into an archive. If either fails, the worktree stays as it is.
"""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from fracta_platform.agents.workspaces.base import (
    Announce,
    GitAccess,
    MergeOutcome,
    Workspace,
    WorkspaceDiff,
    archive,
    is_folder,
)
from fracta_platform.agents.workspaces.git import Git
from fracta_platform.agents.workspaces.index import changed_files, fresh_index, read_index
from fracta_platform.agents.workspaces.merge import merge_branch, reporting_full_disk
from fracta_platform.agents.workspaces.unsaved_work import files_not_in, unreachable_commits
from fracta_platform.errors import BadRequestError, ConflictError
from fracta_platform.util.times import time_stamp


@dataclass(frozen=True)
class Worktree(Workspace):
    root: Path
    path: Path
    archives: Path
    environment: Mapping[str, str] = field(repr=False)

    @property
    def branch(self) -> str:
        return f"feature/{self.path.name}"

    def check(self, base: str | None) -> None:
        self._start_of(base)
        if self._tip() is not None:
            hint = "Choose another name, or rename the branch."
            raise ConflictError(f"The branch {self.branch} already exists.", code="name_taken", hint=hint)
        super().check(base)

    def create(self, base: str | None) -> None:
        with self._main.exclusive():
            self._make_parent()
            self._main("branch", "--no-track", self.branch, self._start_of(base))
            try:
                # Only the reflog remembers a commit that the agent has left. Once it exists, git always adds to it.
                git = self._main.configured("core.logAllRefUpdates=true")
                git("worktree", "add", "--quiet", str(self.path), self.branch)
            except ConflictError:
                self._delete([])
                raise

    def access(self) -> GitAccess:
        self._check_present()
        shared = self._own.location("--git-common-dir")
        writable = [shared / "objects", shared / "refs", shared / "logs", self._own.location("--git-dir")]
        return GitAccess(writable, self._own.fallback_identity(self.path.name))

    def holds_work(self) -> bool:
        if os.path.lexists(self.path) and not self._is_linked():
            return True  # git cannot tell
        return bool(self._unmerged() or self._uncommitted())

    def remove(self) -> list[str]:
        try:
            files = self._files_tree() if self._is_linked() else None
            ref = self._save(files)
            outside_git = self._files_outside_git(files)
        except (ConflictError, OSError) as error:
            message = f"Could not save the work in {self.path}, so nothing was removed: {error}"
            raise ConflictError(message, code="save_failed") from None
        saved = [ref] if ref else []
        if outside_git:
            saved.append(str(archive(outside_git, self.archives)))
        with self._main.exclusive():
            self._delete(saved)
        return saved

    def diff(self) -> WorkspaceDiff:
        """Everything that the agent changed since it left the checked-out branch, committed or not."""
        self._check_present()
        fork = self._main("merge-base", "HEAD", self._own("rev-parse", "HEAD"))
        files = self._files_tree()
        patch = self._main("diff-tree", "--patch", "--find-renames", fork, files)
        return WorkspaceDiff(self._main.paths("diff-tree", "-r", "--name-only", fork, files), patch)

    def merge(self, announce: Announce | None = None) -> MergeOutcome:
        checkout = Git(Path(self._main("rev-parse", "--show-toplevel")), self.environment)
        with self._main.exclusive():
            with reporting_full_disk(checkout):
                self._check_on_branch()
                uncommitted = self._uncommitted()
            into, commit, files = merge_branch(checkout, self.branch, self.archives, announce)
        return MergeOutcome(into, commit, files, uncommitted)

    @property
    def _main(self) -> Git:
        return Git(self.root, self.environment)

    @property
    def _own(self) -> Git:
        # Were the worktree's .git file deleted, git would otherwise go on upwards and find the user's checkout.
        return Git(self.path, self.environment, {"GIT_CEILING_DIRECTORIES": str(self.path.parent)})

    def _tip(self) -> str | None:
        return self._main.commit_of(f"refs/heads/{self.branch}")

    def _start_of(self, base: str | None) -> str:
        if commit := self._main.commit_of(base or "HEAD"):
            return commit
        self._main("rev-parse", "--git-dir")
        if base is None:
            raise ConflictError(
                "The repository has no commit yet, and a worktree needs one.", hint="Commit something first."
            )
        raise BadRequestError(f"The base {base!r} is not a branch, tag or commit of this repository.")

    def _git_dir(self) -> Path | None:
        """Where the repository keeps this worktree's HEAD, index and reflog. They outlive the worktree's own folder."""
        link = self.path.parent.resolve() / self.path.name / ".git"
        for file in self._main.location("--git-common-dir").glob("worktrees/*/gitdir"):
            with suppress(FileNotFoundError):  # another worktree is being removed
                if (file.parent / os.fsdecode(file.read_bytes()).rstrip("\n")).resolve() == link:
                    return file.parent.resolve()
        return None

    def _metadata(self) -> Git | None:
        """Reads the worktree's HEAD and index, even if its folder or its .git file is gone."""
        git_dir = self._git_dir()
        return Git(git_dir, self.environment, {"GIT_DIR": str(git_dir)}) if git_dir else None

    def _heads(self) -> list[str]:
        """The worktree's HEAD and the branch's tip. They differ if the agent has left its branch."""
        metadata = self._metadata()
        head = metadata.commit_of("HEAD") if metadata else None
        return [commit for commit in dict.fromkeys([head, self._tip()]) if commit]

    def _is_linked(self) -> bool:
        if not is_folder(self.path) or not (self.path / ".git").is_file():
            return False
        found = self._own.try_run("rev-parse", "--absolute-git-dir")
        return found is not None and Path(found) == self._git_dir()

    def _kept_history(self) -> list[str]:
        """Arguments to rev-list for the history that counts as merged. A detached HEAD keeps nothing for long."""
        if self._main.try_run("symbolic-ref", "--quiet", "HEAD") and self._main.commit_of("HEAD"):
            return ["HEAD"]
        return [f"--exclude={self.branch}", "--branches"]

    def _unmerged(self) -> list[str]:
        kept = self._kept_history()
        return [head for head in self._heads() if self._main("rev-list", "-1", head, "--not", *kept, "--")]

    def _uncommitted(self) -> list[str]:
        if not self._is_linked():
            return []
        with fresh_index(self._own, read_index(self._own)) as git:
            return changed_files(git, "--untracked-files=all", "--ignore-submodules=none")

    def _check_on_branch(self) -> None:
        tip = self._tip()
        if tip is None:
            raise ConflictError(f"The branch {self.branch} is gone.", code="no_branch")
        for head in self._unmerged():
            if self._main.try_run("merge-base", "--is-ancestor", head, tip) is None:
                raise ConflictError(
                    f"The agent has left {self.branch}: its work is at {head}.", hint="Merge that with git."
                )

    def _files_tree(self) -> str:
        """A tree of the files on disk that git can add. The real index is left alone."""
        with fresh_index(self._own, read_index(self._own)) as git:
            repositories = [path for path in git.paths("ls-files", "--others", "--exclude-standard") if path[-1] == "/"]
            pathspecs = [".", *(f":(exclude,literal){path}" for path in repositories)]
            git("add", "--all", "--pathspec-from-file=-", "--pathspec-file-nul", stdin="\0".join(pathspecs))
            return git("write-tree")

    def _staged_tree(self) -> str | None:
        """A tree of the index, without the files that have conflicts."""
        metadata = self._metadata()
        entries = [entry for entry in read_index(metadata) if entry.stage == "0"] if metadata else []
        if not entries:
            return None
        with fresh_index(self._main, [replace(entry, tag="H") for entry in entries]) as git:
            return git("write-tree")

    def _save(self, files: str | None) -> str | None:
        """The ref that now holds the tree `files`, the index and all unmerged commits. None if nothing is new."""
        name, heads = self.path.name, self._heads()
        git = self._main.using(self._main.fallback_identity("fracta"))

        def commit(tree: str, parents: list[str], message: str) -> str:
            return git("commit-tree", "--no-gpg-sign", *(f"-p{parent}" for parent in parents), "-m", message, tree)

        committed = git("rev-parse", f"{heads[0]}^{{tree}}") if heads else None
        others = unreachable_commits(git, self._git_dir(), self.branch, [*heads, *self._kept_history()])
        staged = self._staged_tree()
        if staged and staged not in (files, committed):
            others.append(commit(staged, heads[:1], f"Save what {name} had staged"))
        if not others and files in (None, committed) and not self._unmerged():
            return None
        tree = files or committed or f"{others[0]}^{{tree}}"
        ref = f"refs/fracta/saved/{name}/{time_stamp()}"
        git("update-ref", ref, commit(tree, heads + others, f"Save the work of {name}"))
        return ref

    def _files_outside_git(self, files: str | None) -> dict[str, Path]:
        """What the tree `files` does not hold, by its name in the archive."""
        name, git_dir = self.path.name, self._git_dir()
        if files:
            members = {f"{name}/{path}": self.path / path for path in files_not_in(self._own, files)}
        else:
            members = {name: self.path} if os.path.lexists(self.path) else {}
        if git_dir and (git_dir / "modules").exists():
            members["modules"] = git_dir / "modules"  # the history of submodules
        return members

    def _delete(self, saved: list[str]) -> None:
        super()._delete(saved)
        self._main.try_run("worktree", "remove", "--force", "--force", str(self.path))
        # Git refuses if the user has since checked the branch out, and then it is theirs.
        self._main.try_run("branch", "--delete", "--force", self.branch)
