"""What a write does to the thing at its path: a file, a link, a pipe or an open descriptor."""

import errno
import os
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from helpers.paths import DATA
from kendall_ext.cli.files import check_outputs
from kendall_ext.io import write_table

resource = pytest.importorskip("resource", reason="POSIX; test_windows_files.py has Windows's")

TABLE, TEXT = {"new": [1]}, "new\n1\n"
NOBODY = 65534


@pytest.fixture
def old(tmp_path):
    (tmp_path / "old").write_text("old\n")
    return tmp_path / "old"


def test_predict_appends_to_a_redirected_log(old):
    folder = DATA / "models/v1/command"
    command = ["predict", folder / "model.kem", folder / "specimens.csv", "--output", "/dev/stdout"]
    with old.open("a") as log:
        subprocess.run([sys.executable, "-m", "kendall_ext", *command], stdout=log, check=True)
    assert old.read_text("utf-8").startswith("old\nid,predicted")


@pytest.mark.parametrize("mode", ["ab", "wb"])
def test_a_descriptor_is_written_in_order_even_through_a_link(old, mode):
    with old.open(mode, buffering=0) as log:
        log.write(b"before\n")
        old.with_name("link").symlink_to(f"/dev/fd/{log.fileno()}")
        write_table(old.with_name("link"), TABLE)
        log.write(b"after\n")
    assert old.read_text() == "old\n" * (mode == "ab") + f"before\n{TEXT}after\n"


def test_a_descriptor_that_is_open_for_reading_is_refused(old):
    with old.open() as file, pytest.raises(OSError, match="/dev/fd"):
        write_table(f"/dev/fd/{file.fileno()}", TABLE)
    assert old.read_text() == "old\n"


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_another_process_keeps_its_log(old):
    with old.open("a") as log, subprocess.Popen("cat", stdin=subprocess.PIPE, stdout=log) as child:
        write_table(f"/proc/{child.pid}/fd/1", TABLE)
    assert old.read_text() == f"old\n{TEXT}"


def test_a_named_pipe_stays_one(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    check_outputs([str(pipe), str(pipe)], [str(tmp_path)])
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        write_table(pipe, TABLE)
        assert reader.read() == TEXT
    assert pipe.is_fifo()


def test_a_full_non_blocking_pipe_gets_everything():
    source, sink = os.pipe()
    os.set_blocking(sink, False)
    with open(source) as reader, ThreadPoolExecutor() as pool:
        received = pool.submit(reader.read)
        with open(sink, "w"):
            write_table(f"/dev/fd/{sink}", {"a": ["b" * 1_000_000]})
        assert len(received.result()) == 1_000_003


@pytest.mark.parametrize("dangling", [False, True])
def test_a_chain_of_links_is_followed(old, tmp_path, monkeypatch, dangling):
    monkeypatch.chdir(tmp_path)
    os.mkdir("folder")
    os.symlink("../old", "folder/second")
    os.symlink("folder/second", "first")
    if dangling:
        old.unlink()
    write_table("first", TABLE)
    assert old.read_text() == TEXT
    assert os.path.islink("first")
    assert os.path.islink("folder/second")


@pytest.mark.parametrize(
    ("target", "code"), [("link", errno.ELOOP), ("no/file", errno.ENOENT), (".", errno.EISDIR)]
)
def test_a_link_to_nothing_writable_is_refused_by_its_name(tmp_path, target, code):
    link = tmp_path / "link"
    link.symlink_to(target)
    with pytest.raises(OSError, match="link") as error:
        write_table(link, TABLE)
    assert error.value.errno == code
    with pytest.raises((OSError, ValueError), match="link"):
        check_outputs([str(link)], [])
    assert [path.is_symlink() for path in tmp_path.iterdir()] == [True]


def test_a_failed_write_leaves_only_the_old_file(old):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            write_table(old, TABLE)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [path.read_text() for path in old.parent.iterdir()] == ["old\n"]


def access(path):
    status = os.stat(path)
    return status.st_uid, status.st_gid, status.st_mode & 0o777


def test_a_replaced_file_keeps_its_owner_group_and_mode(old):
    if os.geteuid() == 0:
        os.chown(old, NOBODY, NOBODY)
    else:
        os.chown(old, -1, min(os.getgroups(), key=os.getegid().__eq__, default=-1))
    old.chmod(0o640)
    before = access(old)
    write_table(old, TABLE)
    assert (old.read_text(), access(old)) == (TEXT, before)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can make a file of a foreign group")
def test_a_group_that_cannot_be_kept_passes_no_rights_to_another(old, monkeypatch):
    monkeypatch.chdir(old.parent)
    os.chown(".", NOBODY, -1)
    os.chown(old, NOBODY, NOBODY)
    old.chmod(0o664)
    os.seteuid(NOBODY)
    try:
        write_table("old", TABLE)
    finally:
        os.seteuid(0)
    assert access(old) == (NOBODY, os.getegid(), 0o644)


@pytest.mark.skipif(sys.platform != "linux", reason="Linux's access control lists")
def test_a_replaced_file_keeps_its_access_list(old):
    # Tag, rights and id for the owner, one more user, the group, the mask and everyone else.
    entries = [(1, 6, -1), (2, 6, NOBODY), (4, 0, -1), (16, 6, -1), (32, 0, -1)]
    rights = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    try:
        os.setxattr(old, "system.posix_acl_access", rights)
    except OSError:
        pytest.skip("this file system has no access control lists")
    write_table(old, TABLE)
    assert os.getxattr(old, "system.posix_acl_access") == rights
