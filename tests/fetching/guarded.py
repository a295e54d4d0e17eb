"""Sites that let in only some visitors."""

from itertools import count
from urllib.parse import parse_qsl

from tests.sites.site import Reply, redirect

PASSWORD = "c0rrect h&rse+b@ttery"
LOGOUT = '<a class="logout" href="/logout">Log out</a>'


def cookies(call):
    pairs = (call.headers["Cookie"] or "").split("; ")
    return dict(pair.split("=", 1) for pair in pairs if pair)


class Members:
    """A login form with a CSRF token. A session lasts for `lifetime` pages."""

    def __init__(self, site, lifetime=10**6):
        self.lifetime, self.sessions, self.logins, self.posts = lifetime, {}, 0, 0
        self._ids = count()
        site["/login"] = self._login
        site["/logout"] = lambda call: self.sessions.clear() or redirect("/login")
        site["/account"] = lambda call: LOGOUT if self._left(call) else redirect("/login")

    def only(self, page, otherwise=None):
        def answer(call):
            if not self._left(call):
                return otherwise or redirect("/login")
            self.sessions[cookies(call)["sid"]] -= 1
            return page

        return answer

    def _left(self, call):
        return self.sessions.get(cookies(call).get("sid"), 0) > 0

    def _login(self, call):
        if call.method == "POST":
            self.posts += 1
            token = cookies(call).get("csrf")
            wanted = {"csrf": token, "user": "ada", "password": PASSWORD, "go": "in"}
            if dict(parse_qsl(call.body.decode())) == wanted:
                self.logins += 1
                self.sessions[sid := f"s{next(self._ids)}"] = self.lifetime
                return redirect("/account", **{"Set-Cookie": f"sid={sid}; Path=/; HttpOnly"})
        token = f"t{next(self._ids)}"
        form = f"""<h1>Sign in</h1><form action="/search"><input name="q"></form>
            <form method="post"><input type="hidden" name="csrf" value="{token}">
            <input name="user"><input type="password" name="password">
            <input type="checkbox" name="stay"><button name="go" value="in">Go</button></form>"""
        return Reply(form, headers={"Set-Cookie": f"csrf={token}"})


class Challenge:
    """Like Cloudflare's: a script earns a cookie, good for one user agent and `lifetime` pages."""

    def __init__(self, site, lifetime=10**6, solvable=True):
        self.lifetime, self.solvable, self.passes = lifetime, solvable, {}
        site["/cdn-cgi/answer"] = self._answer

    def before(self, page):
        def answer(call):
            held = self.passes.get(cookies(call).get("cf_clearance"))
            if held and held[0] == call.headers["User-Agent"] and held[1] > 0:
                held[1] -= 1
                return page
            solve = "fetch('/cdn-cgi/answer?is=' + 6 * 7).then(() => location.reload())"
            script = f"<script>setTimeout(() => {solve}, 200)</script>" * self.solvable
            body = f"<title>Just a moment...</title><h1>Checking</h1>{script}"
            return Reply(body, 403, {"cf-mitigated": "challenge"})

        return answer

    def _answer(self, call):
        assert call.query == {"is": "42"}
        self.passes[name := f"c{len(self.passes)}"] = [call.headers["User-Agent"], self.lifetime]
        return Reply(headers={"Set-Cookie": f"cf_clearance={name}; Path=/; HttpOnly"})
