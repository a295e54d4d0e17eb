import json
import os
import pty
import stat
import subprocess
import sys
import tempfile

import pytest

from scrapai.errors import ScrapaiError
from scrapai.formats import FORMATS
from scrapai.outputs.export import export_items


@pytest.fixture(autouse=True)
def one_item(shelf):
    shelf.add({"town": "Besançon"})


def export(shelf, path, kind="jsonl"):
    export_items(shelf.db, 1, str(path), kind)


def test_permissions_follow_the_umask_or_the_old_file(shelf, tmp_path):
    path = tmp_path / "out.jsonl"
    shelf.run("export", "books", "-o", path, setup="import os; os.umask(0o027)")
    assert stat.S_IMODE(path.stat().st_mode) == 0o640
    path.chmod(0o600)
    export(shelf, path)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_a_link_is_followed(shelf, tmp_path):
    (tmp_path / "link").symlink_to("real")
    export(shelf, tmp_path / "link")
    assert (tmp_path / "link").is_symlink()
    assert "Besançon" in (tmp_path / "real").read_text()


@pytest.mark.parametrize(
    ("kind", "start"), [("csv", b"town"), ("xlsx", b"PK"), ("parquet", b"PAR1")]
)
def test_a_pipe_is_written_to(shelf, tmp_path, kind, start):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        export(shelf, pipe, kind)
        assert reader.read().startswith(start)
    assert pipe.is_fifo()


def test_dev_stdout_appends_where_the_shell_does(shelf, tmp_path):
    (log := tmp_path / "log").write_text("{}\n")
    with log.open("a") as file:
        shelf.run("export", "books", "--format", "jsonl", "-o", "/dev/stdout", stdout=file)
    assert [json.loads(line).get("town") for line in log.read_text().splitlines()] == [
        None,
        "Besançon",
    ]


def test_the_database_is_refused_by_any_name(shelf, tmp_path):
    (tmp_path / "soft").symlink_to("store.db")
    (tmp_path / "hard").hardlink_to(tmp_path / "store.db")
    for name in ("store.db", "store.db-wal", "store.db-journal", "soft", "hard"):
        with pytest.raises(ScrapaiError, match="part of the database"):
            export(shelf, tmp_path / name)


@pytest.mark.parametrize("name", ["missing/out.csv", ".", "new/"])
def test_a_bad_path_is_named(shelf, tmp_path, name):
    with pytest.raises(ScrapaiError, match=f"Cannot write {tmp_path}/{name}: "):
        export(shelf, f"{tmp_path}/{name}")


@pytest.mark.parametrize("kind", FORMATS)
def test_a_failed_write_leaves_the_old_file(shelf, tmp_path, kind):
    shelf.add(*({"noise": os.urandom(1000).hex()} for _ in range(200)))
    (folder := tmp_path / "exports").mkdir()
    (path := folder / f"out.{kind}").write_text("old")
    done = shelf.run(
        *("export", "books", "-o", path),
        status=1,
        setup="import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))",
    )
    assert b"File too large" in done.stderr
    assert [file.read_text() for file in folder.iterdir()] == ["old"]


@pytest.mark.parametrize("kind", ["csv", "xlsx", "parquet"])
def test_a_reader_that_leaves_gets_no_complaint(shelf, kind):
    shelf.add(*({"noise": os.urandom(1000).hex()} for _ in range(50)))
    reader, writer = os.pipe()
    os.close(reader)
    assert shelf.run("export", "books", "--format", kind, stdout=writer).stderr == b""
    os.close(writer)


def test_a_terminal_gets_no_control_characters(shelf):
    shelf.add({"town": "\x1b[2J\x9b"})
    screen, terminal = pty.openpty()
    export(shelf, os.ttyname(terminal), "csv")
    assert rb"\u001b[2J\u009b" in os.read(screen, 4096)
    with pytest.raises(ScrapaiError, match="terminal"):
        export(shelf, os.ttyname(terminal), "xlsx")
    os.close(screen)
    os.close(terminal)


def test_parquet_without_its_extra_says_how_to_install_it(shelf, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(ScrapaiError, match="pip install"):
        export(shelf, tmp_path / "out.parquet", "parquet")


@pytest.mark.parametrize("kind", ["jsonl", "xlsx"])
def test_a_killed_exports_files_are_cleared_but_not_a_live_ones(shelf, tmp_path, monkeypatch, kind):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    hold = "with scratch_file(Path()), scratch_folder() as folder: print(flush=True); input()"
    code = f"from pathlib import Path\nfrom scrapai.outputs.scratch import *\n{hold}"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], cwd=tmp_path, **pipes) as process:
        process.stdout.readline()
        export(shelf, tmp_path / "out", kind)
        assert len(list(tmp_path.glob(".scrapai-*"))) == 2
        process.kill()
    export(shelf, tmp_path / "out", kind)
    assert list(tmp_path.glob(".scrapai-*")) == []
