"""Searching what is held."""

from tests.review.trial import product


def test_a_search_of_held_items_looks_at_values_and_not_at_names(trial, cli):
    trial.shop()
    trial.answer(lambda n: product(n, f"{n + 10}99"))
    trial.alarm()

    def found(*options):
        return cli("show", "site", "--held", "--json", "--limit", "50", *options).json

    assert len(found()) == 20
    for text in ("10.99", "1099", "OAK LAMP"):
        assert [one["good"]["price"] for one in found("--text", text)] == [10.99]
    assert found("--text", "price") == found("--url", "nowhere") == []
    assert "No held item matches." in cli("show", "site", "--held", "--text", "price").text
