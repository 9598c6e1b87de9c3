"""The MCP server as a real process, under the SDK's own client."""

import os
from contextlib import asynccontextmanager

from mcp import Client, StdioServerParameters

from support import RETRO


def retro_at(moment):
    """The command, with its clock stopped."""
    code = f"""
import datetime, retrogate.host.clock as clock
clock.now = lambda: {moment!r}
from retrogate.cli.main import main
main()
"""
    return [RETRO[0], "-c", code]


@asynccontextmanager
async def serving(project, retro=RETRO):
    """Gives a function that calls a tool. Its `replies` are the texts that a model would read."""
    arguments = [*retro[1:], "-C", str(project.root), "mcp"]
    server = StdioServerParameters(command=retro[0], args=arguments, env=dict(os.environ))
    async with Client(server) as client:

        async def call(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            text = result.content[0].text
            call.replies.append(text)
            assert len(text) < 20_000
            return text if result.is_error else result.structured_content

        call.client, call.replies = client, []
        yield call
