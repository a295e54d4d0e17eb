"""The ASGI application: the page, the API and the metrics, behind the access checks."""

from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import Depends, FastAPI
from fastapi.responses import FileResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles

from scrapai.client import Client
from scrapai.web import frames, metrics
from scrapai.web.access import AccessMiddleware, Tickets
from scrapai.web.api import builder, configs, items, runs, spiders, upkeep
from scrapai.web.drafts import Drafts
from scrapai.web.errors import Failure, handle_errors

_STATIC = Path(__file__).parent / "static"


def create_app(
    client: Client, token: str, host: str, names: Iterable[str] = (), broker: str | None = None
) -> FastAPI:
    app = FastAPI(
        title="scrapai",
        version=version("scrapai"),
        # Both would load their scripts from a CDN.
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        # A trace would hold the URLs, and some of those stand for the token.
        telemetry={"exclude": lambda scope: True},
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.client, app.state.broker = client, broker
    app.state.drafts, app.state.tickets = Drafts(), Tickets()
    app.state.asset_threads = frames.asset_threads()
    app.add_middleware(AccessMiddleware, token, app.state.tickets, host, names)
    handle_errors(app)
    # This only describes the token. The middleware checks it, before any body is read.
    described: dict[str, Any] = {
        "dependencies": [Depends(HTTPBearer(auto_error=False))],
        "responses": {"4XX": {"model": Failure}, 503: {"model": Failure}},
    }
    for module in (spiders, runs, upkeep, items, configs, builder):
        app.include_router(module.router, prefix="/api", **described)
    app.include_router(metrics.router, **described)
    app.include_router(frames.router)
    app.mount("/static", StaticFiles(directory=_STATIC))

    @app.get("/", include_in_schema=False)
    async def show_page() -> FileResponse:
        return FileResponse(_STATIC / "index.html")

    return app
