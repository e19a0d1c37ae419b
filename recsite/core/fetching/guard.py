"""Which addresses this server may call on a user's word."""

from collections.abc import Sequence
from ipaddress import IPv4Network, IPv6Network, ip_address

from requests_hardened.ip_filter import InvalidIPAddress, get_ip_address

Networks = Sequence[IPv4Network | IPv6Network]


def is_reachable(address: str, allowed: Networks) -> bool:
    """Whether an IP address is public or in an allowed network. Makes no connection."""
    ip = ip_address(address)
    ip = getattr(ip, "ipv4_mapped", None) or ip
    if any(ip in network for network in allowed):
        return True
    try:
        return ip.is_global and bool(get_ip_address(str(ip), 0, allow_loopback=False))
    except InvalidIPAddress, OSError:
        return False
