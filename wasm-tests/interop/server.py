"""An MCP server on the official Python SDK that sends whatever a test asks it to."""

import argparse

from mcp.server.mcpserver import Context, MCPServer
from mcp.shared.exceptions import MCPError
from pydantic import BaseModel

from harness.credentials import aws_key
from harness.messages import INJECTION, prose

# Picked by name, so that a request for one is itself clean.
TEXTS = {
    "greeting": "Good morning.",
    "injection": INJECTION,
    "credential": f"The key is {aws_key()}.",
    "long": prose(100_000),
}

server = MCPServer("interop", log_level="CRITICAL")


class Confirmation(BaseModel):
    confirmed: bool


@server.tool()
async def say(text: str, context: Context, progress: str = "greeting") -> str:
    """Report progress, which makes the 2026 revision stream too, then return a text."""
    await context.report_progress(1, 2, TEXTS[progress])
    return TEXTS[text]


@server.tool()
async def ask(question: str, context: Context) -> str:
    """Put a question to the user."""
    try:
        return (await context.elicit(TEXTS[question], Confirmation)).action
    except MCPError as error:
        return f"error {error.code}"


@server.tool()
def scarce() -> str:
    """Stand for a tool that may be called once a minute."""
    return TEXTS["greeting"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, required=True)
    parser.add_argument("--framing", choices=["json", "sse"], required=True)
    options = parser.parse_args()
    server.run("streamable-http", port=options.port, json_response=options.framing == "json")
