"""Ordered steps, shadow roots and frames. Each crawl renders several pages at once."""

import re
from urllib.parse import parse_qsl

import pytest

from scrapai.config.base import validate
from scrapai.config.browser import Browser
from scrapai.errors import ConfigError
from tests.fetching.guarded import LOGOUT, PASSWORD, cookies
from tests.fetching.support import (
    by_page,
    everything_stored,
    failures,
    needs_browser,
    pages,
    spider,
    titles,
)
from tests.sites.site import Reply, Site, links

SEARCH = """<form action="/found/"><input id=q name=q><select name=size><option value=s>Small
<option value=l>Large</select></form><div style="position: fixed; inset: 0"></div>"""
TOKEN = "9f2c4e6a8b0d1f3a5c7e9b1d"


def search_form(site):
    site["/search"] = SEARCH
    site["/found/"] = lambda call: "<ul><li><a href=1>{q} {size}</a></ul>".format(**call.query)


def postback_grid(site, pages=3):
    """Like an ASP.NET GridView: each page is a POST of the form, with its hidden state."""

    def grid(call):
        form = dict(parse_qsl(call.body.decode()))
        page = int(form.get("__EVENTARGUMENT", "Page$1")[5:])
        if page > 1 and form["__VIEWSTATE"] != f"state{page - 1}":
            return Reply("Validation of viewstate MAC failed", 500)
        link = """<td><a href="javascript:__doPostBack('grid','Page${0}')">{0}</a>"""
        pager = (
            f"<td><span>{n}</span>" if n == page else link.format(n) for n in range(1, pages + 1)
        )
        rows = "".join(f"<tr class=row><td>{page}{letter}" for letter in "ab")
        return f"""<form method=post><input type=hidden name=__VIEWSTATE value=state{page}>
            <input type=hidden name=__EVENTARGUMENT><table id=grid>{rows}
            <tr class=pager><td><table><tr>{"".join(pager)}</table></table></form><script>
            function __doPostBack(_, page) {{
                document.forms[0].__EVENTARGUMENT.value = page; document.forms[0].submit() }}
            </script>"""

    site["/grid.aspx"] = grid


def scripted_login(site):
    """The form is drawn by a script, in two stages. The session is a cookie."""
    logins = []

    def session(call):
        logins.append(call.body.decode())
        if logins[-1] != f"ada:{PASSWORD}":
            return Reply("", 401)
        return Reply(headers={"Set-Cookie": f"s={TOKEN}; Path=/; HttpOnly"})

    site["/session"] = session
    site["/login"] = """<body><script>
        document.body.innerHTML = '<input id=user><button>Next</button>';
        document.querySelector('button').onclick = (event) => {
            event.target.outerHTML = '<input id=password type=password>';
            password.onkeydown = async ({key}) => key == 'Enter' && (await fetch('/session',
                {method: 'POST', body: `${user.value}:${password.value}`})).ok && (location = '/')
        }</script>"""
    inside = f"<h1>Regatta</h1>{LOGOUT}<img src='/me?s={TOKEN}'>"
    site["/"] = lambda call: inside if cookies(call).get("s") == TOKEN else "Members only"
    return logins


@needs_browser
def test_shadow_roots_and_the_sites_frames_are_read_and_used(cli, site, own, barred_site):
    other = own(Site())
    site["/shadow"] = """<x-card><i>Lamp</i></x-card><x-closed></x-closed><script>
        const open = (host, html, mode = 'open') =>
            Object.assign(host.attachShadow({mode}), {innerHTML: html});
        open(document.querySelector('x-closed'), '<b>closed</b>', 'closed');
        const card = open(document.querySelector('x-card'), '<b><slot></slot> <p></p></b><button>');
        card.querySelector('button').onclick = () => open(card.querySelector('p'), '<u>$5</u>')
        </script>"""
    site["/frames"] = f"""<b>top</b><iframe src="{other.url}/in/side"></iframe>
        <iframe srcdoc="<b>inline</b>"></iframe><iframe src="{barred_site.url}/ad"></iframe>"""
    other["/in/side"] = """<input onchange="out.innerHTML = `<b>${value}</b>`"><p id=out></p>
        <a href=next>more</a><iframe src=/deep></iframe>"""
    other["/deep"], barred_site["/ad"] = "<b>deep</b>", "<b>advert</b>"
    site["/set"] = "<frameset cols=*><frame src=/part></frameset>"
    site["/part"] = "<b>0</b><button onclick=\"outerHTML = '<b>1</b>'\">"
    typing = [{"fill": "input", "value": "typed"}, {"press": "Enter"}, {"wait_for": "#out b"}]
    config = pages(
        site,
        shadow=({"steps": [{"click": "x-card button"}], "wait_for": "x-card b u"}, "x-card b"),
        frames=({"steps": typing}, "b"),
        set=({"click": "button"}, "b"),
    )
    assert by_page(cli.scrape(config, "--allow-host", barred_site.host)) == {
        "shadow": ["Lamp $5"],
        "frames": ["top", "typed", "deep", "inline"],
        "set": ["0", "1"],
    }
    stored = everything_stored(cli)
    assert f'href="{other.url}/in/next"' in stored and "<b>closed</b></x-closed>" not in stored


@needs_browser
def test_a_step_that_cannot_be_done_fails_its_page_with_the_cause(cli, site, own):
    site["/gone"] = site["/option"] = site["/key"] = site["/optional"] = SEARCH + "<b>read</b>"
    site["/elsewhere"] = f"<iframe src={(other := own(Site())).url}/></iframe>"
    other["/"] = "<input oninput=\"fetch('/typed?' + value)\">"
    cli.env["SCRAPAI_SECRET_PIN"] = "t0p-s3cret"
    config = pages(
        site,
        gone=({"steps": [{"click": ".nothing"}]}, "b"),
        option=({"steps": [{"select": "select", "value": "Huge"}]}, "b"),
        key=({"steps": [{"press": "Entre"}]}, "b"),
        elsewhere=({"steps": [{"fill": "input", "value": "${SCRAPAI_SECRET_PIN}"}]}, "b"),
        optional=({"steps": [{"click": ".nothing", "optional": True}, {"click": "b"}]}, "b"),
    )
    config["settings"]["DOWNLOAD_TIMEOUT"] = 5
    assert by_page(cli.scrape(config, status=3)) == {"optional": ["read"]}
    assert failures(cli) == {
        "/gone": "'.nothing' did not appear in 5 s",
        "/option": "'select' with the option 'Huge' did not appear in 5 s",
        "/key": """the step at 'Entre': Keyboard.press: Unknown key: "Entre\"""",
        "/elsewhere": f"a step would type a secret into {other.url}",
    }
    assert other.paths == ["/"]


@needs_browser
def test_a_login_by_script_with_a_wrong_password_is_tried_once(cli, site):
    logins, cli.env["SCRAPAI_SECRET_PASSWORD"] = scripted_login(site), "not-the-0ne"
    steps = [{"click": "button"}, {"fill": "#password", "value": "$SCRAPAI_SECRET_PASSWORD"}]
    login = {"url": f"{site.url}/login", "steps": [*steps, {"press": "Enter"}], "success": "h1"}
    cli.add(spider(site, login=login, RETRY_TIMES=2, DOWNLOAD_TIMEOUT=4))
    said = cli("crawl", "site", status=1).err
    assert "Cannot log in" in said and "check the credentials" in said
    assert logins == [":not-the-0ne"]


@needs_browser
def test_a_session_that_lives_in_local_storage(cli, site):
    cli.env["SCRAPAI_SECRET_PIN"] = "t0p-s3cret"
    show = "<script>if (localStorage.token) document.write(`%s`)</script>"
    site["/login"] = f"""<input onchange="localStorage.token = '{TOKEN}'; location = '/'">"""
    site["/"] = show % (LOGOUT + links("/p?t=${localStorage.token}"))
    site["/p"] = lambda call: show % f"{LOGOUT}<h1>{call.query['t'] == TOKEN}</h1>"
    steps = [{"fill": "input", "value": "$SCRAPAI_SECRET_PIN"}, {"press": "Enter"}]
    login = {"url": f"{site.url}/login", "steps": steps, "success": "a.logout"}
    assert titles(cli.scrape(spider(site, login=login, browser=True))) == ["True"]
    assert TOKEN not in everything_stored(cli)


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ({}, "exactly one of"),
        ({"click": "a", "press": "Enter"}, "exactly one of"),
        ({"fill": "input"}, "value: 'fill' and 'select' need it"),
        ({"click": "a", "value": "x"}, "no other step takes it"),
        ({"fill": "input[type=password]", "value": "hunter2"}, "${SCRAPAI_SECRET_PASSWORD}"),
        ({"wait_for": "a", "repeat": True}, "only with 'click'"),
        ({"click": "a", "steps": [{"click": "b"}]}, "needs 'repeat' or 'each'"),
        ({"clik": "a"}, "did you mean 'click'"),
    ],
)
def test_a_step_that_makes_no_sense_is_refused(step, words):
    with pytest.raises(ConfigError, match=re.escape(words)):
        validate(Browser, {"steps": [step]})
