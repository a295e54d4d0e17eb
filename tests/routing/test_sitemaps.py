import pytest

from scrapai.errors import ScrapaiError
from scrapai.routing.sitemaps import read_url_list, sitemaps_in_robots


def test_robots_names_sitemaps_in_any_case_but_not_in_comments():
    text = "\ufeffSitemap: /a\r\n" + "\n" * 200_000 + "  sitemap : /b # new\n# Sitemap: /old\n"
    assert sitemaps_in_robots(text) == ["/a", "/b"]
    assert sitemaps_in_robots("User-agent: *\rSitemap: /a\rSitemap: /b") == ["/a", "/b"]


def test_ampersands_survive_escaped_bare_or_in_cdata():
    locations = ("/?a&amp;b", "/?a&b", "<![CDATA[/?a&b]]>")
    body = "<urlset>" + "".join(f"<url><loc>{one}</loc></url>" for one in locations) + "</urlset>"
    listed = read_url_list(body.encode(), 1000, expected=True).entries
    assert [entry.url for entry in listed] == ["/?a&b"] * 3


def test_a_file_cut_off_in_cdata_is_refused_at_once():
    body = b"<urlset><url><loc>" + b"<![CDATA[" * 200_000
    with pytest.raises(ScrapaiError, match="cut off"):
        list(read_url_list(body, 10**7, expected=True).entries)
