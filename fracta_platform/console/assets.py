"""The style sheet, the script and the icon. They hold nothing private, so the sign-in page can use them."""

from functools import cache
from importlib.resources import files

from fastapi import APIRouter, HTTPException, Response

from fracta_strategies.host import stylesheet

_MEDIA_TYPES = {"console.css": "text/css", "console.js": "text/javascript", "icon.svg": "image/svg+xml"}

router = APIRouter()


@router.get("/static/{name}")
async def asset(name: str) -> Response:
    if name not in _MEDIA_TYPES:
        raise HTTPException(404)
    return Response(_content(name), media_type=_MEDIA_TYPES[name], headers={"Cache-Control": "max-age=300"})


@cache
def _content(name: str) -> str:
    text = files("fracta_platform.console").joinpath(f"static/{name}").read_text(encoding="utf-8")
    return stylesheet() + text if name.endswith(".css") else text
