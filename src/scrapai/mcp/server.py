"""Serving the tools with the MCP SDK."""

import inspect
from collections.abc import Callable
from functools import partial, wraps
from importlib.metadata import version
from typing import Any

from anyio import to_thread
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from scrapai.client import Client
from scrapai.errors import ScrapaiError
from scrapai.mcp.replies import NOTICE
from scrapai.mcp.tools import Tools
from scrapai.terminal import printable, shorten

_INSTRUCTIONS = f"""\
scrapai keeps websites scraped. A spider is a JSON config.
To build one: learn, then preview, import_spider, crawl and items. Use analyze and config_help to
edit a config by hand. To look after one: health, then repair.
{NOTICE} Errors and learned configs may quote a page too.
Only the user can delete a spider, accept held data, permit a private address or grant a secret."""
_LONGEST_ERROR = 4000


def build_server(client: Client) -> MCPServer:
    server = MCPServer(
        "scrapai", instructions=_INSTRUCTIONS, version=version("scrapai"), log_level="WARNING"
    )
    tools = Tools(client)
    reading = (tools.list_spiders, tools.get_config, tools.config_help)
    groups: list[tuple[tuple[Callable[..., Any], ...], bool, bool]] = [
        ((tools.analyze, tools.learn, tools.preview), True, True),
        ((tools.import_spider,), False, False),
        ((tools.crawl, tools.repair), False, True),
        ((*reading, tools.items, tools.changes, tools.health), True, False),
    ]
    for methods, only_reads, fetches in groups:
        hints = ToolAnnotations(
            read_only_hint=only_reads,
            # Replacing a config is the one thing that cannot be undone.
            destructive_hint=tools.import_spider in methods,
            open_world_hint=fetches,
        )
        for method in methods:
            server.add_tool(
                _explained(method), description=inspect.getdoc(method), annotations=hints
            )
    return server


def _explained(method: Callable[..., Any]) -> Callable[..., Any]:
    """The SDK hides an error's message from the agent unless it is a `ToolError`."""

    @wraps(method)
    async def tool(**arguments: Any) -> Any:
        try:
            if inspect.iscoroutinefunction(method):
                return await method(**arguments)
            return await to_thread.run_sync(partial(method, **arguments))
        except ScrapaiError as error:
            raise ToolError(shorten(printable(str(error)), _LONGEST_ERROR)) from None

    return tool
