import sys

import pytest


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts a one-module distribution with these processor entry points on the import path."""
    names = []

    def install(name, source, *entry_points):
        (tmp_path / f"{name}.py").write_text(source)
        info = tmp_path / f"{name}-1.0.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text("\n".join(["[scrapai.processors]", *entry_points]))
        monkeypatch.syspath_prepend(tmp_path)
        names.append(name)

    yield install
    for name in names:
        sys.modules.pop(name, None)
