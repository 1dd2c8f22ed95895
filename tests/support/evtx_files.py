"""Writes small, synthetic EVTX files: binary XML with no templates, and valid checksums."""

import struct
import zlib

HEADER_BYTES, CHUNK_BYTES = 4096, 65536
_RECORDS_START = 512
_FILETIME_2025 = 133_801_632_000_000_000


def logon(number):
    """An element is its name, its attributes, and its text or children."""
    system = [
        ("Provider", {"Name": "Microsoft-Windows-Security-Auditing"}, []),
        ("EventID", {}, "4625"),
        ("TimeCreated", {"SystemTime": f"2025-03-03T09:00:{number % 60:02}Z"}, []),
        ("EventRecordID", {}, str(number)),
        ("Channel", {}, "Security"),
        ("Computer", {}, "FS1"),
    ]
    data = [("Data", {"Name": "TargetUserName"}, f"user{number}"), ("Data", {"Name": "IpAddress"}, "203.0.113.7")]
    return "Event", {}, [("System", {}, system), ("EventData", {}, data)]


def chunk(first, count, archived=0):
    """Logons numbered from `first`, of which the channel's earlier files hold `archived`."""
    data, last = bytearray(_RECORDS_START), 0
    for number in range(first, first + count):
        last = len(data)
        data += struct.pack("<4sIQQ", b"**\0\0", 0, number, _FILETIME_2025) + b"\x0f\x01\x01\x00"
        _write_element(data, *logon(number))
        size = len(data) + 5 - last
        data += struct.pack("<BI", 0, size)
        struct.pack_into("<I", data, last + 4, size)
    numbers = (first - archived, first - archived + count - 1, first, first + count - 1)
    checksum = zlib.crc32(data[_RECORDS_START:])
    struct.pack_into("<8s4Q4I", data, 0, b"ElfChnk\0", *numbers, 128, last, len(data), checksum)
    struct.pack_into("<I", data, 124, zlib.crc32(data[:120] + data[128:_RECORDS_START]))
    return bytes(data.ljust(CHUNK_BYTES, b"\0"))


def evtx_file(chunks, next_record, stated_chunks=None, dirty=False):
    count = len(chunks) if stated_chunks is None else stated_chunks
    header = struct.pack("<8s3QI4H76x", b"ElfFile\0", 0, max(count - 1, 0), next_record, 128, 1, 3, HEADER_BYTES, count)
    header += struct.pack("<II", dirty, zlib.crc32(header))
    return header.ljust(HEADER_BYTES, b"\0") + b"".join(chunks)


def _write_element(data, name, attributes, content):
    data += b"\x41" if attributes else b"\x01"
    size_at = len(data)
    data += bytes(4)
    _write_name(data, name)
    if attributes:
        [(attribute, value)] = attributes.items()
        list_at = len(data)
        data += bytes(4) + b"\x06"
        _write_name(data, attribute)
        _write_text(data, value)
        struct.pack_into("<I", data, list_at, len(data) - list_at - 4)
    data += b"\x02"
    if isinstance(content, str):
        _write_text(data, content)
    else:
        for child in content:
            _write_element(data, *child)
    data += b"\x04"
    struct.pack_into("<I", data, size_at, len(data) - size_at - 4)


def _write_name(data, name):
    data += struct.pack("<IIHH", len(data) + 4, 0, 0, len(name)) + name.encode("utf-16-le") + bytes(2)


def _write_text(data, text):
    data += struct.pack("<BBH", 0x05, 0x01, len(text)) + text.encode("utf-16-le")
