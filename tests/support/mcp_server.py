"""An MCP server on the official SDK. Speaks on stdio, or with `http` or `sse` on a port that it prints."""

import os
import socket
import subprocess
import sys

import anyio
from mcp.server import MCPServer
from mcp.server.mcpserver import Context, Image
from mcp_types import CallToolResult, TextContent

server = MCPServer("sample", log_level="ERROR")


@server.tool()
def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


@server.tool(name="notes.say it")
def say(text: str, times: int = 1) -> str:
    return text * times


@server.tool()
def surroundings() -> dict:
    return {"env": dict(os.environ), "cwd": os.getcwd(), "pid": os.getpid()}


@server.tool()
def start_child() -> int:
    sleeper = [sys.executable, "-c", "import time; time.sleep(100)"]
    return subprocess.Popen(sleeper, start_new_session=True).pid


@server.tool()
def picture() -> Image:
    return Image(data=b"pixels", format="png")


@server.tool()
async def stall() -> str:
    await anyio.sleep_forever()


@server.tool()
def crash() -> str:
    os._exit(1)


@server.tool()
def weather() -> CallToolResult:
    return CallToolResult(content=[TextContent(text="It is mild.")], structured_content={"degrees": 17})


@server.tool()
async def unlock(context: Context) -> str:
    def double(number: int) -> int:
        return 2 * number

    server.add_tool(double)
    await context.notify_tools_changed()
    return "Unlocked."


def serve(kind):
    import uvicorn

    inner = server.sse_app() if kind == "sse" else server.streamable_http_app()

    async def app(scope, receive, send):
        if scope["type"] == "http" and (b"authorization", b"Bearer sesame") not in scope["headers"]:
            await send({"type": "http.response.start", "status": 401})
            await send({"type": "http.response.body"})
        else:
            await inner(scope, receive, send)

    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="critical")).run([listener])


if __name__ == "__main__":
    serve(sys.argv[1]) if sys.argv[1:] else server.run()
