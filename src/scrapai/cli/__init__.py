"""One thin module per command, imported only when called."""
