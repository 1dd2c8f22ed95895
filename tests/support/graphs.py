"""Whether this machine can run the embedded FalkorDB, and what a graph holds."""

import ctypes
import json

import pytest


def skip_without_falkordb():
    """Skips only where the binaries are missing or cannot be loaded, never for an error in our code."""
    pytest.importorskip("falkordb")
    binaries = pytest.importorskip("falkordb_bin")
    try:
        ctypes.CDLL(binaries.get_falkordb_module())
    except OSError as error:
        pytest.skip(f"FalkorDB cannot run here: {error}", allow_module_level=True)


def export_graph(graph):
    from fracta_platform.knowledge.exporter import document_lines

    return json.loads("".join(document_lines(graph)))
