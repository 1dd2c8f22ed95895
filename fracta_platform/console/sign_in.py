"""Signing in and out, and the API's route that makes a link."""

from urllib.parse import urlsplit

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from fracta_platform.auth import browser_sessions
from fracta_platform.console.pages import AgentPage, cookie_name, redirect, render, url
from fracta_platform.server.auth_middleware import CONSOLE_PATH
from fracta_platform.server.routing import AsAgent, Platform

router = APIRouter()
api = APIRouter(tags=["console"])


class SignInLink(BaseModel):
    path: str = Field(description="Within the control plane's URL. A GET of it signs in, once")
    expires_in: int = Field(description="Seconds")


@api.post("/console/links", status_code=201)
def create_link(caller: AsAgent, platform: Platform) -> SignInLink:
    """A link that signs a browser in to the console, as the caller."""
    code = browser_sessions.create_link(platform.store, caller)
    return SignInLink(path=url("sign-in", code=code), expires_in=browser_sessions.LINK_SECONDS)


@router.get("/sign-in")
def sign_in(request: Request, platform: Platform, code: str = "") -> Response:
    cookie = browser_sessions.redeem_link(platform.store, code)
    public = urlsplit(platform.project.config.control_plane_api.base_url)
    behind_tls = public.scheme == "https" and public.hostname == request.url.hostname
    response = redirect("runs")
    # Lax, so that a page's address opens from a ticket or a chat. No GET changes anything.
    response.set_cookie(
        cookie_name(platform),
        cookie,
        max_age=browser_sessions.SESSION_SECONDS,
        path=CONSOLE_PATH,
        secure=behind_tls,
        httponly=True,
        samesite="lax",
    )
    return response


@router.post("/sign-out")
def sign_out(page: AgentPage) -> Response:
    browser_sessions.end_session(page.platform.store, page.caller)
    page.request.state.caller = None
    response = render(page.request, "sign_in", 200, text="You have signed out.")
    response.delete_cookie(cookie_name(page.platform), path=CONSOLE_PATH)
    return response
