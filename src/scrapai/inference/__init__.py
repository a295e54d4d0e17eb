"""Works out selectors and rules from pages.

The modules here search a page for values, repeated rows and URL patterns. The packages `analyze`,
`learn` and `repair` each build one command on them.
"""
