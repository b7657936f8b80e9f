"""The official Python client: `client.py URL legacy|auto < steps > report`, like client.ts.

It takes all the steps in one session, and reports what the application saw of each.
"""

import asyncio
import json
import sys
from typing import Any

from mcp import Client
from mcp.shared.exceptions import MCPError
from mcp.types import ElicitResult
from pydantic import BaseModel

from demo.bootstrap import Json

PATIENCE_SECONDS = 30


async def take(client: Client, method: str, params: Json) -> Json:
    messages: list[str | None] = []

    async def on_progress(progress: float, total: float | None, message: str | None) -> None:
        messages.append(message)

    result: BaseModel
    try:
        match method:
            case "tools/call":
                result = await client.call_tool(**params, progress_callback=on_progress)
            case "tools/list":
                result = await client.list_tools()
            case "resources/list":
                result = await client.list_resources()
            case "resources/read":
                result = await client.read_resource(**params)
            case "prompts/get":
                result = await client.get_prompt(**params)
            case _:
                raise ValueError(f"no step is called {method}")
    except MCPError as error:
        return {"error": {"code": error.code, "data": error.data}}
    return {"result": result.model_dump(mode="json", by_alias=True), "progress": messages}


async def decline(context: Any, params: Any) -> ElicitResult:
    return ElicitResult(action="decline")


async def main(url: str, mode: str) -> None:
    client = Client(
        url, mode=mode, read_timeout_seconds=PATIENCE_SECONDS, elicitation_callback=decline
    )
    async with client:
        seen = [await take(client, step["method"], step["params"]) for step in json.load(sys.stdin)]
        print(json.dumps({"revision": client.protocol_version, "seen": seen}))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
