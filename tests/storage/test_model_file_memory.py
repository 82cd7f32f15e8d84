"""A small model file cannot exhaust the memory by holding very many values."""

import struct
import subprocess
import sys
import zlib

import pytest

SCRIPT = """
import resource, sys
from kendall_ext import load
resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))
load(sys.argv[1])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits the address space")
def test_a_long_list_of_nothing_is_refused(tmp_path):
    count = 40_000_000
    payload = struct.pack("<BQ", 7, count) + bytes(count)
    content = b"\x89KEM\r\n\x1a\n" + struct.pack("<IQ", 1, len(payload)) + payload
    (tmp_path / "a.kem").write_bytes(content + struct.pack("<I", zlib.crc32(content)))
    result = subprocess.run(
        [sys.executable, "-c", SCRIPT, tmp_path / "a.kem"], capture_output=True, text=True
    )
    assert "GB of memory, but this process can use" in result.stderr
