"""Loaded into the processes that a test starts, to give them a stub resolver or a later date."""

import json
import os
import socket
import time

if names := os.environ.get("TEST_NAMES"):
    addresses, real_getaddrinfo = json.loads(names), socket.getaddrinfo

    def getaddrinfo(host, port, *arguments, **options):
        if (moved := addresses.get(f"{host}:{port}")) is not None:
            return real_getaddrinfo("127.0.0.1", moved, *arguments, **options)
        if host not in addresses and not host.startswith("127."):
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return real_getaddrinfo(addresses.get(host, host), port, *arguments, **options)

    socket.getaddrinfo = getaddrinfo

if days := os.environ.get("TEST_DAYS_AHEAD"):
    real_time = time.time
    time.time = lambda: real_time() + float(days) * 86400
