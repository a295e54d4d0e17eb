"""The launcher's choice of Python, in a checkout whose installer only says who ran it."""

import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def python(path, version):
    """This Python, claiming to be another version."""
    path.parent.mkdir(parents=True, exist_ok=True)
    pretend = f"import sys; sys.version_info = ({version.replace('.', ', ')}, 0)"
    path.write_text(f"""#!/bin/sh
        case $1 in
        -c) exec "{sys.executable}" -S -c "{pretend}; $2";;
        --version) echo Python {version}.0;;
        *) echo installed by {version}; exit 9;;
        esac""")
    path.chmod(0o755)


@pytest.mark.parametrize(
    ("pythons", "said"),
    [
        ({"bin/python3": "3.14", "bin/python3.11": "3.11"}, "installed by 3.14"),
        ({"bin/python3": "3.15", "bin/python3.12": "3.12"}, "installed by 3.12"),
        ({"bin/python3": "3.9", "bin/python3.11": "3.11"}, "installed by 3.11"),
        ({"bin/python3": "3.15", ".venv/bin/python": "3.13"}, "installed by 3.13"),
        ({"bin/python3": "3.13", ".venv/bin/python": "3.15"}, "installed by 3.13"),
        ({"bin/python3": "3.15"}, "needs Python 3.11 to 3.14 on PATH, and python3 is Python 3.15"),
        ({}, "python3 is missing"),
    ],
)
def test_only_a_supported_python_is_picked(tmp_path, pythons, said):
    shutil.copy(ROOT / "scrapai", tmp_path)
    (tools := tmp_path / "bin").mkdir()
    for name in ("cmp", "dirname", "readlink"):
        (tools / name).symlink_to(shutil.which(name))
    for place, version in pythons.items():
        python(tmp_path / place, version)
    done = subprocess.run(
        [tmp_path / "scrapai"], env={"PATH": str(tools)}, capture_output=True, text=True
    )
    assert done.returncode and said in done.stderr


@pytest.mark.parametrize(("version", "kept"), [("3.11", True), ("3.14", True), ("3.15", False)])
def test_the_installer_builds_anew_what_an_unsupported_python_began(tmp_path, version, kept):
    is_supported = runpy.run_path(str(ROOT / "scripts/install.py"))["is_supported"]
    assert not is_supported(tmp_path / "python")
    python(tmp_path / "python", version)
    assert is_supported(tmp_path / "python") == kept
