"""Where a webhook may point. Whoever sets one must not be able to make Railcast call its own surroundings."""

import socket
from collections.abc import Sequence
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

import httpx

from infra.errors import Problem
from infra.settings import settings

Address = IPv4Address | IPv6Address
# The clouds' metadata services that are not link-local: AWS over IPv6, Google over IPv6, Alibaba, Azure,
# Oracle.
_METADATA = {
    ip_address(one)
    for one in ("fd00:ec2::254", "fd20:ce::254", "100.100.100.200", "168.63.129.16", "192.0.0.192")
}
_NAT64 = ip_network("64:ff9b::/96")


def refusal(address: Address, allowed: Sequence[IPv4Network | IPv6Network]) -> str | None:
    if isinstance(address, IPv6Address):
        inside = (
            IPv4Address(int(address) & 0xFFFFFFFF)
            if address in _NAT64
            else address.ipv4_mapped or address.sixtofour
        )
        address = inside or address
    unroutable = address.is_link_local or address.is_multicast or address.is_unspecified
    if unroutable or address in _METADATA or (address.is_reserved and not address.is_loopback):
        return f"{address} is a link-local, metadata or reserved address, which a webhook may never have."
    if not address.is_global and not any(address in network for network in allowed):
        return f"{address} is a private address. To allow it, add its network to RAILCAST_WEBHOOK_NETWORKS."
    return None


def checked_addresses(url: httpx.URL) -> list[Address]:
    """The caller must connect to these, since a second look-up may answer otherwise."""
    try:
        found = socket.getaddrinfo(url.raw_host.decode(), None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise Problem(f"The host {url.host!r} cannot be found.") from None
    addresses = list(dict.fromkeys(ip_address(one[4][0]) for one in found))
    for address in addresses:
        if why := refusal(address, settings().webhook_networks):
            raise Problem(why)
    return addresses
