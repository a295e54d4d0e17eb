"""Score `parse_price`, given no hints, on labelled price texts.

The file holds one JSON object a line, with the text as `string` and its `amount`: the test data of
scrapinghub/price-parser, for instance.
"""

import argparse
import json
from datetime import UTC, datetime
from pathlib import Path

from price_parser import Price

from scrapai.extraction.chain import compile_chain
from scrapai.processors import Context


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--misses", action="store_true", help="list the texts read differently")
    options = parser.parse_args()
    rows = [json.loads(line) for line in options.file.read_bytes().splitlines()]
    chain = compile_chain([{"type": "parse_price"}], "price")
    context = Context(url=None, locale=None, now=datetime.now(UTC))
    ours = theirs = 0
    for row in rows:
        price = chain(row["string"], context, [])
        amount = price["amount"] if price else None
        ours += amount == row["amount"]
        theirs += Price.fromstring(row["string"]).amount_float == row["amount"]
        if options.misses and amount != row["amount"]:
            print(f"{row['string']!r}: labelled {row['amount']}, read {amount}")
    print(f"parse_price: {ours} of {len(rows)}; price-parser alone: {theirs}")


if __name__ == "__main__":
    main()
