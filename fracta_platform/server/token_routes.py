"""Routes for `fracta token`. A token is shown once, when it is made."""

from fastapi import APIRouter
from pydantic import BaseModel

from fracta_platform.auth import tokens
from fracta_platform.config.roles import Role
from fracta_platform.server.routing import AsOperator, Platform

router = APIRouter(prefix="/tokens", tags=["tokens"])


class NewToken(BaseModel, extra="forbid"):
    name: str
    role: Role
    capture: bool = False


class CreatedToken(BaseModel):
    name: str
    role: Role
    token: str


class RevokedToken(BaseModel):
    revoked: str


@router.post("", status_code=201)
def create_token(_: AsOperator, platform: Platform, new: NewToken) -> CreatedToken:
    token = tokens.create_token(platform.store, new.name, new.role, capture=new.capture)
    return CreatedToken(name=new.name, role=new.role, token=token)


@router.get("")
def list_tokens(_: AsOperator, platform: Platform) -> list[tokens.TokenInfo]:
    return tokens.list_tokens(platform.store)


@router.delete("/{name}")
def revoke_token(_: AsOperator, platform: Platform, name: str) -> RevokedToken:
    """Revoking this machine's operator token replaces it."""
    tokens.revoke_token(platform.store, name)
    tokens.local_token(platform.project, platform.store, Role.OPERATOR)
    return RevokedToken(revoked=name)
