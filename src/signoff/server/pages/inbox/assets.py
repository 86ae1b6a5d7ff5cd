"""What a page needs whether or not anyone is signed in."""

from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import RedirectResponse

from signoff.server.auth.visitors import local
from signoff.server.pages.rendering import STATIC
from signoff.server.site import ThisSite
from signoff.views.cards.reader import LANGUAGES

router = APIRouter()

_TYPES = {"css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}


@router.api_route("/static/{name}", methods=["GET", "HEAD"])
async def static(name: str) -> Response:
    """Pages put a digest of these files in the address, so a browser may keep them."""
    if name not in STATIC:
        raise HTTPException(404)
    kept = {"Cache-Control": "public, max-age=604800"}
    return Response(STATIC[name], media_type=_TYPES.get(name.rpartition(".")[2]), headers=kept)


@router.get("/language/{tag}")
async def language(site: ThisSite, tag: str, next: str = "/") -> Response:
    """The choice is the browser's to keep. Nothing is stored here."""
    if tag not in LANGUAGES:
        raise HTTPException(404)
    response = RedirectResponse(local(next), 303)
    response.set_cookie("signoff_language", tag, 365 * 86400, secure=site.secure, httponly=True)
    return response
