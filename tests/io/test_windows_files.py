"""What a write does on Windows: to files that are open, protected or deep, and to devices."""

import errno
import os
import stat
import sys
import threading

import pytest

from helpers.paths import DATA
from kendall_ext.cli import main
from kendall_ext.io import write_table

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="Windows's rules for files")

TABLE, TEXT = {"new": [1]}, b"new\n1\n"


@pytest.fixture
def old(tmp_path):
    (tmp_path / "old.csv").write_bytes(b"old\n")
    return tmp_path / "old.csv"


def held_as_excel_does(path):
    """Others may read the file, but neither write nor delete it."""
    import _winapi
    import msvcrt

    access, share_read = _winapi.GENERIC_READ | _winapi.GENERIC_WRITE, 1
    handle = _winapi.CreateFile(str(path), access, share_read, 0, _winapi.OPEN_EXISTING, 0, 0)
    return open(msvcrt.open_osfhandle(handle, os.O_RDONLY), "rb")


def contents(folder):
    return [path.read_bytes() for path in folder.iterdir()]


@pytest.mark.parametrize("hold", [held_as_excel_does, lambda path: path.open("rb")])
def test_an_open_file_is_named_and_kept(old, hold):
    with hold(old), pytest.raises(PermissionError, match="open in another program") as error:
        write_table(old, TABLE)
    assert error.value.filename == str(old)
    assert contents(old.parent) == [b"old\n"]


def test_the_command_says_so_before_it_reads_anything(old, capsys):
    model = str(DATA / "models/v1/command/model.kem")
    with held_as_excel_does(old):
        assert main(["predict", model, "absent.tps", "--output", str(old)]) == 2
    assert "old.csv: it is open in another program, such as Excel" in capsys.readouterr().err


def test_a_scanner_that_holds_the_file_for_a_moment_is_waited_for(old):
    scanner = threading.Timer(0.1, old.open("rb").close)
    scanner.start()
    write_table(old, TABLE)
    scanner.join()
    assert contents(old.parent) == [TEXT]


def test_a_read_only_file_is_kept(old):
    old.chmod(stat.S_IREAD)
    if os.access(old, os.W_OK) or "WINEPREFIX" in os.environ:
        pytest.skip("Wine leaves this check to Linux, where root may write to any file")
    with pytest.raises(PermissionError, match=r"old\.csv"):
        write_table(old, TABLE)
    assert contents(old.parent) == [b"old\n"]


@pytest.mark.parametrize(("target", "code"), [("no/file", errno.ENOENT), (".", errno.EISDIR)])
def test_errors_have_pythons_codes(tmp_path, target, code):
    with pytest.raises(OSError, match=tmp_path.name) as error:
        write_table(tmp_path / target, TABLE)
    assert error.value.errno == code
    assert contents(tmp_path) == []


def test_a_device_is_written_in_place(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_table("NUL", TABLE)
    assert contents(tmp_path) == []


def test_a_path_just_within_260_characters_leaves_room_for_the_draft(tmp_path):
    folder = tmp_path / ("d" * (245 - len(str(tmp_path))))
    folder.mkdir()
    write_table(folder / "a.csv", TABLE)
    assert contents(folder) == [TEXT]
