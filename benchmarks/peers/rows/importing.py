"""From a file of items to a tool that is ready to serve them."""

from benchmarks.peers.tool import Tool, expect


async def measure(tool: Tool, count: int) -> dict[str, float]:
    seconds = await tool.load(count)
    megabytes = tool.peak_megabytes()
    expect("Items stored", await tool.items_stored(), count)
    return {"import": seconds, "memory": megabytes}
