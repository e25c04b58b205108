#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""A relay on asyncio's pipe transports."""

import asyncio
import sys


class End(asyncio.Protocol):
    """One end: it passes on what it receives, and says when it has closed."""

    def __init__(self, output=None):
        self.output = output
        self.closed = asyncio.get_running_loop().create_future()

    def data_received(self, data):
        self.output.write(data)

    def connection_lost(self, exc):
        self.closed.set_result(exc)


async def main():
    loop = asyncio.get_running_loop()
    output, writer = await loop.connect_write_pipe(End, sys.stdout)
    _, reader = await loop.connect_read_pipe(lambda: End(output), sys.stdin)
    read_error = await reader.closed
    output.close()
    return await writer.closed or read_error


sys.exit(asyncio.run(main()))
