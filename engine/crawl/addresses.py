"""The address guard: decides which IP addresses the crawler may connect to, so that a link can't reach a private
network.
"""

import re
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

# IPv6 ranges that carry an IPv4 address in their last 32 bits: mapped, compatible and NAT64.
_CARRIERS = [ip_network(block) for block in ("::ffff:0:0/96", "::/96", "64:ff9b::/96")]


def is_public(address: str) -> bool:
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        if ip.is_site_local:
            return False
        carried = any(ip in block for block in _CARRIERS)
        ip = IPv4Address(int(ip) & 0xFFFFFFFF) if carried else ip.sixtofour or ip
    return ip.is_global and not ip.is_multicast


def is_loopback(host: str) -> bool:
    """Whether a host, with or without its port, is this machine by its name alone."""
    return re.fullmatch(r"(127(\.\d+){3}|\[::1\]|(.*\.)?localhost)(:\d+)?", host) is not None
