"""The debug log of Windows' DNS server, which may start with 30 lines of explanation."""

from fracta_strategies.staging.formats.base import Format, FormatContext, Probe
from fracta_strategies.staging.formats.text_logs import read_text_log
from fracta_strategies.staging.reader import SourceFile

_TITLES = ("DNS Server log file", "Log file wrap", "Message logging key")


def _detect(probe: Probe) -> bool:
    return probe.lines[0].startswith(_TITLES) or any(" PACKET " in line for line in probe.lines[:2])


def _open(probe: Probe, context: FormatContext) -> list[SourceFile] | None:
    from fracta_strategies.staging.parsing.log_lines.formats import LineFormat
    from fracta_strategies.staging.parsing.log_lines.windows_dns import Markers, parse_line

    if not probe.lines[0].startswith(_TITLES) and not any(map(parse_line, probe.lines[:2])):
        return None
    return read_text_log(probe, context, LineFormat("windows_dns", parse_line, is_marker=Markers()))


FORMAT = Format("windows_dns", _detect, _open)
