"""What an operator reads before trusting a strategy, and the answers to promoting and removing one."""

from typing import Annotated

from pydantic import BaseModel, Field

from fracta_platform.governance.rules import Status

NO_BINDING = "none"

CodeHash = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
BindingHash = Annotated[str, Field(pattern=rf"^([0-9a-f]{{64}}|{NO_BINDING})$")]


class ShownFile(BaseModel):
    path: str
    size: int
    text: str | None = Field(description="Null for a binary file")


class StrategyReview(BaseModel):
    name: str
    version: str
    status: Status
    path: str = Field(description="Within strategy.dir, or within the library if it is shipped")
    shipped: bool
    code_sha256: str
    binding_sha256: str | None
    written_by_model: bool
    promoted_by_hand: bool = Field(description="Whether an operator has promoted this code with this binding")
    grants: list[str] = Field(description="The access that promoting it gives, beyond that of any strategy")
    trial_warning: str | None = Field(description="Set if promoting it would run its cases with no sandbox")
    files: list[ShownFile] = Field(description="All that code_sha256 covers, and the binding that applies")


class StrategyDiff(BaseModel):
    name: str
    code_sha256: str
    against: str = Field(description="What the code is compared with, in words")
    against_sha256: str
    patch: str = Field(description="A unified diff. Empty if the code is the same")


class CaseResults(BaseModel):
    cases: int
    errors: list[str] = Field(description="One for each case that failed, or why none could run")
    warnings: list[str]


class ArchivedVersion(BaseModel):
    id: str
    version: str
    code_sha256: str


class Promoted(BaseModel):
    name: str
    version: str
    status: Status
    was: Status
    code_sha256: str
    grants: list[str]


class Removed(BaseModel):
    removed: str
    archived: str = Field(description="Where its files now are, within strategy.dir")
