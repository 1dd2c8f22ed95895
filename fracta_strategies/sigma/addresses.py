"""IP addresses as keys that sort, so that a network is a range. DuckDB's own INET type needs a download.

A key is `4` and 8 hexadecimal digits, or `6` and 32. An IPv4 address mapped into IPv6 has the IPv4 key.
"""

from ipaddress import IPv6Network, ip_network

from duckdb import DuckDBPyConnection

_OCTET = r"(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
_IPV4 = rf"{_OCTET}(\.{_OCTET}){{3}}"
_MAPPED = IPv6Network("::ffff:0:0/96")

# `[x]` with a lambda names a value, which a macro would compute again at each use.
_MACROS = rf"""
CREATE OR REPLACE TEMP MACRO sigma_ipv4(address) AS printf('%02x%02x%02x%02x',
    try_cast(split_part(address, '.', 1) AS INTEGER), try_cast(split_part(address, '.', 2) AS INTEGER),
    try_cast(split_part(address, '.', 3) AS INTEGER), try_cast(split_part(address, '.', 4) AS INTEGER));

CREATE OR REPLACE TEMP MACRO sigma_groups(groups) AS CASE
    WHEN groups = '' THEN ''
    WHEN regexp_full_match(groups, '([0-9a-f]{{1,4}}:)*([0-9a-f]{{1,4}}|{_IPV4})') THEN array_to_string(
        list_transform(string_split(groups, ':'),
            lambda piece: CASE WHEN contains(piece, '.') THEN sigma_ipv4(piece) ELSE lpad(piece, 4, '0') END), '')
END;

CREATE OR REPLACE TEMP MACRO sigma_ipv6(address) AS list_transform(
    [list_transform(string_split(address, '::'), lambda half: sigma_groups(half))],
    lambda halves: CASE
        WHEN len(halves) = 1 AND length(halves[1]) = 32 THEN halves[1]
        WHEN len(halves) = 2 AND length(halves[1] || halves[2]) < 32
            THEN rpad(halves[1], (32 - length(halves[2]))::INTEGER, '0') || halves[2]
    END)[1];

CREATE OR REPLACE TEMP MACRO sigma_address(address) AS CASE
    WHEN regexp_full_match(address, '{_IPV4}') THEN '4' || sigma_ipv4(address)
    WHEN contains(address, ':')
        THEN regexp_replace('6' || sigma_ipv6(lower(split_part(address, '%', 1))), '^60{{20}}ffff', '4')
END;
"""


def create_macros(db: DuckDBPyConnection) -> None:
    """Defines `sigma_address(text)`: the key, or NULL for text that is no address."""
    db.execute(_MACROS)


def key_range(cidr: str) -> tuple[str, str]:
    network = ip_network(cidr)
    first, last = network[0].packed.hex(), network[-1].packed.hex()
    if isinstance(network, IPv6Network) and not network.subnet_of(_MAPPED):
        return f"6{first}", f"6{last}"
    return f"4{first[-8:]}", f"4{last[-8:]}"
