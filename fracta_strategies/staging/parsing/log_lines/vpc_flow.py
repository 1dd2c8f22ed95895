"""AWS VPC flow logs in their default format, version 2, as CloudWatch holds them: with no header."""

import re

from fracta_strategies.staging.parsing.log_lines import Record

FIELDS = (
    *("version", "account-id", "interface-id", "srcaddr", "dstaddr", "srcport", "dstport"),
    *("protocol", "packets", "bytes", "start", "end", "action", "log-status"),
)

# An export from CloudWatch to S3 puts its own time first.
_LINE = re.compile(
    r"(?:[0-9-]{10}T[0-9:.]+Z )?(2 (?:[0-9]+|unknown|-) eni-\w+(?: [0-9A-Fa-f.:-]+){2}(?: (?:[0-9]+|-)){7}"
    r" (?:ACCEPT|REJECT|-) (?:OK|NODATA|SKIPDATA))"
)


def parse_line(line: str) -> Record | None:
    if not (found := _LINE.fullmatch(line)):
        return None
    return {name: None if value == "-" else value for name, value in zip(FIELDS, found[1].split(" "), strict=True)}
