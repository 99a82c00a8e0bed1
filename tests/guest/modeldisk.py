#!/usr/bin/env python3
"""modeldisk.py SOCKET OVERHEAD_US MB_PER_S [SEEK_US]: a disk whose timing is known.

A one-client NBD server for `boot -d KIND,nbd=SOCKET`. It holds 256 MiB of zeroes
and discards writes. It serves one request at a time, nearest first, each in
OVERHEAD + bytes / RATE + SEEK * distance / size. The guest adds 0.3 to 0.7 ms a command.
"""
import os
import select
import socket
import struct
import sys
import time

SIZE = 256 << 20
READ, WRITE, DISCONNECT = 0, 1, 2
REQUEST = struct.Struct(">IHHQQI")


def receive(client: socket.socket, count: int) -> bytes:
    data = client.recv(count, socket.MSG_WAITALL)
    if len(data) < count:
        sys.exit(0)
    return data


def serve(client: socket.socket, overhead_us: float, mb_per_s: float, seek_us: float = 0) -> None:
    client.sendall(struct.pack(">8sQQI124x", b"NBDMAGIC", 0x420281861253, SIZE, 5))
    queue: list[tuple[int, int, int, int]] = []
    head = 0
    while True:
        while not queue or select.select([client], [], [], 0)[0]:
            _, _, kind, handle, offset, length = REQUEST.unpack(receive(client, REQUEST.size))
            if kind == DISCONNECT:
                return
            if kind == WRITE:
                receive(client, length)
            queue.append((offset, length, kind, handle))
        request = min(queue, key=lambda r: abs(r[0] - head))
        queue.remove(request)
        offset, length, kind, handle = request
        time.sleep((overhead_us + length / mb_per_s + seek_us * abs(offset - head) / SIZE) / 1e6)
        head = offset + length
        data = bytes(length if kind == READ else 0)
        client.sendall(struct.pack(">IIQ", 0x67446698, 0, handle) + data)


if __name__ == "__main__":
    if len(sys.argv) not in (4, 5):
        sys.exit(__doc__)
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(sys.argv[1])
        server.listen(1)
        server.settimeout(300)
        try:
            connection, _ = server.accept()
        finally:
            os.unlink(sys.argv[1])
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4 << 20)
    serve(connection, *map(float, sys.argv[2:]))
