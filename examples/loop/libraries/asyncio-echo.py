#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""An echo server on port 7000, on asyncio's streams."""
import asyncio


async def echo(reader, writer):
    try:
        while data := await reader.read(16384):
            writer.write(data)
            await writer.drain()
    except ConnectionError:
        pass
    writer.close()


async def main():
    server = await asyncio.start_server(echo, "127.0.0.1", 7000)
    await server.serve_forever()


asyncio.run(main())
