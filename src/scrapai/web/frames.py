"""Scraped pages and their assets, for the builder's frame.

A frame cannot send the token, so the draft's key in the URL stands for it.
"""

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Request, Response

from scrapai.web.api.builder import Opened

router = APIRouter(prefix="/frames/{draft}", include_in_schema=False)

# The page keeps our origin only so that the builder can see what is clicked. It runs no script,
# and can load from this server alone, which answers it nothing else without the token.
_PAGE_POLICY = (
    "sandbox allow-same-origin; default-src 'none'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; font-src 'self' data:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'self'"
)
_ASSET_HEADERS = {
    "Content-Security-Policy": "sandbox; default-src 'none'; style-src 'unsafe-inline'",
    "Cache-Control": "private, max-age=3600",
}


def asset_threads() -> CapacityLimiter:
    """Apart from the other routes', so that a slow site cannot hold them up."""
    return CapacityLimiter(16)


@router.get("/page-{number}")
def show_page(builder: Opened, number: int) -> Response:
    headers = {"Content-Security-Policy": _PAGE_POLICY, "X-DNS-Prefetch-Control": "off"}
    body = builder.html(number).encode(errors="replace")
    return Response(body, headers=headers, media_type="text/html")


@router.get("/asset-{number}")
async def show_asset(request: Request, builder: Opened, number: int) -> Response:
    threads = request.app.state.asset_threads
    body, media_type = await to_thread.run_sync(builder.asset, number, limiter=threads)
    return Response(body, headers=_ASSET_HEADERS, media_type=media_type)
