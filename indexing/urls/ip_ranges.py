"""Which IP addresses are on the public internet."""

import ipaddress

_NAT64 = ipaddress.IPv6Network("64:ff9b::/96")
_GLOBAL_UNICAST = ipaddress.IPv6Network("2000::/3")
_PROTOCOL_ASSIGNMENTS = ipaddress.IPv4Network("192.0.0.0/24")  # some Python releases count most of it as global


def is_public(address: str) -> bool:
    """False for loopback, private, link-local and reserved addresses, also inside IPv6, and for non-addresses."""
    try:
        parsed = ipaddress.ip_address(address)
    except ValueError:
        return False
    if isinstance(parsed, ipaddress.IPv4Address):
        return parsed.is_global and not parsed.is_multicast and parsed not in _PROTOCOL_ASSIGNMENTS
    inner = (
        ipaddress.IPv4Address(int(parsed) & 0xFFFFFFFF) if parsed in _NAT64 else parsed.ipv4_mapped or parsed.sixtofour
    )
    if inner:
        return is_public(str(inner))
    return parsed.is_global and parsed in _GLOBAL_UNICAST and not parsed.teredo
