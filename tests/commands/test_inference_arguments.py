"""The library checks what `analyze` and `learn` are given, so every shell refuses alike."""

import pytest

from scrapai import Client
from scrapai.errors import UsageError


@pytest.mark.parametrize(
    ("given", "words"), [({"selector": "p", "text": "a"}, "not both"), ({"text": " "}, "is empty")]
)
def test_analyze_takes_one_query(tmp_path, given, words):
    with pytest.raises(UsageError, match=words):
        Client(tmp_path / "a.db").analyze(str(tmp_path / "page.html"), **given)


def test_the_command_names_its_own_flags(cli):
    result = cli("analyze", "-", "--test", "p", "--find-text", "a", stdin="<p>a</p>", status=2)
    assert "Give --test or --find-text, not both." in result.err


def test_the_empty_json_path_matches_the_whole_document(cli):
    assert "1 match" in cli("analyze", "-", "--test", "", stdin='{"a": 1}').out


def test_learn_limits_its_examples(tmp_path):
    with pytest.raises(UsageError, match="at most 100"):
        Client(tmp_path / "a.db").learn("http://127.0.0.1/", {"tags": ["a"] * 101})
