"""Tells the links that do something from those that only show something.

A verb alone proves little: `/docs/delete` and `/p/edit-distance` are pages. So a verb counts only
where software puts one: as the value of a parameter such as `action`, beside the id of a thing, or
beside a word such as `cart`.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import parse_qsl, unquote

from scrapai.regexes import lazy_regex
from scrapai.urls import PAGING_KEY, origin_of


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_CHANGES = _set(
    "delete destroy remove edit rollback revert undo undelete purge trash untrash unsubscribe "
    "unwatch unfollow unlike unpublish upvote downvote deactivate markread markpatrolled"
)
# These also name pages, as in `/vote/2026`, so they need a thing to act on.
_VERBS = _CHANGES | _set(
    "add del update save clear empty reset cancel restore approve reject publish ban lock unlock "
    "activate enable disable toggle mark vote like follow subscribe flag bookmark favorite "
    "favourite reply react set switch change"
)
# These are as often the name of a thing, as in `/p/12/lock` or `/react-admin`.
_NOUNS = _set("ban bookmark clear empty flag lock mark purge react reset toggle trash undo")
_BEFORE_ID = _set("like follow subscribe add del approve cancel")
_ORDERS = _CHANGES - _NOUNS | _set("add del set switch change buy submit cancel mark")
_LISTS = _set("cart basket bag trolley checkout wishlist watchlist compare favorites favourites")
_OWN = _LISTS | _set("account profile user me my settings admin")
_SETTINGS = _set("currency lang language locale store country region theme")
_OBJECTS = _OWN | _SETTINGS | _set("id item product post comment topic thread order all read")
_FILLERS = _set("to from as do now ajax submit shopping")
_SHOWS = _set("view show list search display detail details browse get")
# After one of these a word is the name of a page, whatever it says.
_COLLECTIONS = _set(
    "p wiki tag tags tagged topic topics category categories package packages project blog news "
    "article articles story stories product products collections word words define search"
)
_ALSO_APPLICATIONS = _set("learn library support")
_MANUALS = _ALSO_APPLICATIONS | _set(
    "doc docs documentation reference ref manual man help faq kb guide guides "
    "tutorial tutorials howto commands dictionary glossary"
)
_DISPATCHERS = _set(
    "action act do op cmd command mode task func function route controller veaction"
)
_WIKI_VERBS = _set("watch protect unprotect submit move block")
# Words that some software runs together.
_JOINED = lazy_regex(
    r"(add|remove|delete|set|switch|change)(to|from)?"
    r"(cart|basket|bag|wishlist|compare|currency|language|lang|locale|item|post|comment)"
)
_WORD = lazy_regex(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W_]")
_SCRIPT = lazy_regex(r"\.(?:php\d?|as[ph]x?|jsp|do|action|cgi|pl|cfm|js|json)$", re.IGNORECASE)
_ID = lazy_regex(r"\d+(?::\d+)?|[\da-f]{24,}|[\da-f]{8}-[\da-f-]{27}", re.IGNORECASE)
_DATED = lazy_regex(r"(?<!\d)(?:19|20)\d\d/\d\d(?:/\d\d)?$")
_LOGOUT = lazy_regex(
    r"(?:[^\s_-]*[_.:/]|(?:user|do|my|account|member|customer|wp)-?)?(?:user)?"
    r"((?:log|sign)[-_]?(?:out|off)|abmelden|ausloggen|uitloggen|d[eé]connexion|cerrar[-_]sesi[oó]n)",
    re.IGNORECASE,
)
_ONE_TIME = lazy_regex(
    r".*[cx]srf.*|(?:.*(?:[_-]|wp|ajax))?nonce|.*(?-i:Nonce)|authenticity_token"
    r"|form_?(?:key|token)|sesskey|sectok|sesc"
    r"|_token|_xftoken|(?:security|static|action)_?token|__requestverificationtoken",
    re.IGNORECASE,
)
_CURSOR = lazy_regex(r"pag|next|prev|continu|cursor|after|before|scroll|start|skip|resum|sync|more")
_RANDOM = lazy_regex(r"(?!0x)(?:(?=.{6})(?=.*\d)(?=.*[A-Za-z])|.{16})")
_SWITCH_KEY = lazy_regex(
    r"(?:id_|use|wmc-|wp_|_+)?(lang|language|locale|currency|curr)(?:_?(?:code|id))?|hl|___store",
    re.IGNORECASE,
)
_CODE = lazy_regex(r"[A-Za-z]{2,3}(?:[-_][A-Za-z]{2,4})?")
_NEGATED = lazy_regex(r"\(\?<?![^)]*\)|\\[A-Za-z]")


@dataclass(frozen=True, slots=True)
class Action:
    name: str
    """What the summary calls it."""
    words: tuple[str, ...]
    """The words of the URL that gave it away."""
    may_be_cursor: bool = False
    """It has only a parameter such as `token`, which APIs also use for the next page."""

    def is_named_in(self, pattern: str) -> bool:
        """Whether a regex spells out one of those words."""
        spelled = _words(_NEGATED.sub(" ", pattern))
        return any(word in spelled for word in self.words)


def action_of(url: str, referer: str = "") -> Action | None:
    """What a request for a resolved URL would do to the site or the session, if anything.

    `referer` is the URL of the page that links to it. Only that tells `?lang=de` as a switch from
    `?lang=de` on a site that puts it in every link.
    """
    segments, query = _split(url)
    found = _in_query(query) if query else None
    found = found or _in_path(segments, query)
    if query and not found:
        found = _token(segments, query, referer) or (_switch(url, referer) if referer else None)
    return found


def _split(url: str) -> tuple[list[str], dict[str, str]]:
    path, _, query = url.partition("?")
    segments = [unquote(part.partition(";")[0]) for part in path.split("/")[3:] if part]
    pairs = parse_qsl(query.replace(";", "&"), keep_blank_values=True) if query else ()
    return segments, dict(pairs)


@lru_cache(maxsize=4096)
def _words(text: str) -> tuple[str, ...]:
    words: list[str] = []
    for word in map(str.lower, _WORD.findall(text)):
        joined = _JOINED.fullmatch(word)
        words += filter(None, joined.groups()) if joined else [word]
    return tuple(words)


def _action(words: Iterable[str]) -> Action:
    telling = tuple(word for word in words if word not in _FILLERS and word != "id")
    thing = next((word for word in telling if word in _LISTS or word in _SETTINGS), None)
    return Action(thing or next((w for w in telling if w in _VERBS), telling[0]), telling)


def _logout(text: str) -> Action | None:
    found = _LOGOUT.fullmatch(text) if len(text) < 60 else None
    return Action("logout", ("logout", *_words(found[1]))) if found else None


def _is_command(words: tuple[str, ...]) -> bool:
    """Whether it is a verb with its object and no more, as `add-to-cart` or `setCurrency` is."""
    rest = [word for word in words if word not in _VERBS and word not in _FILLERS]
    if not rest or _VERBS.isdisjoint(words):
        return words in (("buy", "now"), ("submit", "currency"))
    # `set_id=7` and `/product-set` only say which things to show.
    return _OBJECTS.issuperset(rest) and ("set" not in words or not _SETTINGS.isdisjoint(rest))


def _in_query(query: Mapping[str, str]) -> Action | None:
    for key, value in query.items():
        name, words = key.lower(), _words(key)
        # A wiki's page about logging out has no namespace, as `Special:UserLogout` has.
        is_text = name in ("q", "s", "query", "search", "tag", "title", "word", "term", "name")
        if found := _logout(key) or ((":" in value or not is_text) and _logout(value)):
            return found
        if name in _DISPATCHERS and _SHOWS.isdisjoint(said := _words(value)):
            verbs = _VERBS | _WIKI_VERBS if "title" in query else _VERBS
            if not verbs.isdisjoint(said) or _is_command(said):
                return _action(said)
        # `vote_id=7` only names a vote, whereas `delete_id=7` deletes.
        bare = words[0] if words[1:] == ("id",) else name
        is_command = bare == name and _is_command(words)
        if is_command or bare in _CHANGES or bare in ("add", "del", "replytocom"):
            return _action(words)
    return None


def _in_path(segments: list[str], query: Mapping[str, str]) -> Action | None:
    names = [_SCRIPT.sub("", segment) for segment in segments]
    before, in_manual = "", False
    for at, name in enumerate(names):
        lower, is_script = name.lower(), name != segments[at]
        if in_manual:
            # An application may be at `/library` or `/support` too.
            found = _logout(name) if before in _ALSO_APPLICATIONS else None
            found = _action([lower]) if lower in _CHANGES and _ID.fullmatch(before) else found
        elif ":" in name:
            found = _logout(name)
        elif before in _COLLECTIONS and not is_script:
            acts = lower in _CHANGES and _has_id(names[at + 1 :], query)
            found = _action([lower]) if acts else None
        else:
            found = _logout(name) or _in_segment(names, at, is_script, query)
        if found:
            return found
        before, in_manual = lower, in_manual or lower in _MANUALS
    return None


def _in_segment(
    names: list[str], at: int, is_script: bool, query: Mapping[str, str]
) -> Action | None:
    name, after = names[at].lower(), names[at + 1 :]
    at_top = at == 0 or (at == 1 and len(names[0]) == 2)
    if name in _VERBS:
        return _at_verb(names, at, is_script, query)
    if name in ("cart", "basket", "checkout"):
        if at_top and (not after or _ID.fullmatch(after[0]) or name == "checkout"):
            return _action([name])
    elif name in ("lang", "language", "locale", "currency"):
        if at_top and len(after) == 1 and _CODE.fullmatch(after[0]):
            return _action([name])
    elif name == "wp-admin":
        # Merely opening the editor saves a draft.
        return Action("wp-admin", ("admin",)) if after != ["admin-ajax"] else None
    elif name in ("form_key", "uenc"):
        return Action("token", _words(name))
    elif len(name) < 40 and _is_command(words := _words(names[at])):
        # A title such as `product-update` or `follow-me` can be made of the same words.
        is_order = words[0] in _ORDERS or not _set("cart basket wishlist").isdisjoint(words)
        return _action(words) if is_order or is_script else None
    return None


def _at_verb(names: list[str], at: int, is_script: bool, query: Mapping[str, str]) -> Action | None:
    verb, after = names[at].lower(), names[at + 1 :]
    before = names[at - 1].lower() if at else ""
    if before in _LISTS | _SETTINGS and _is_command((before, verb)):
        return _action([before, verb])
    if verb in ("set", "switch", "change"):
        return _action([verb, after[0]]) if after and after[0] in _SETTINGS else None
    # A post may be called anything, as in `/2026/05/reset`.
    if _DATED.search("/".join(names[:at])):
        return None
    if _ID.fullmatch(before):
        acts = verb not in _NOUNS or at < 2 or names[at - 2] not in _COLLECTIONS
    elif verb in _CHANGES:
        # `/my-post/edit` names what it edits, whereas `/operators/delete` names a page.
        has_object = at != 1 or before in _OWN or not before.isalpha() or bool(query)
        is_last = not after and names[at] == verb and verb not in _NOUNS
        acts = is_script or _has_id(after, query) or (is_last and has_object)
    elif verb == "vote":
        acts = "how" in query or "dir" in query
    else:
        acts = verb in _BEFORE_ID and _has_id(after, query)
    return _action([verb]) if acts else None


def _has_id(segments: list[str], query: Mapping[str, str]) -> bool:
    values = (value for key, value in query.items() if not PAGING_KEY.fullmatch(key))
    return any(map(_ID.fullmatch, (*segments[:2], *values)))


def _token(segments: list[str], query: Mapping[str, str], referer: str) -> Action | None:
    for key, value in query.items():
        name = key.lower()
        is_named_so = name.endswith("token") and not _CURSOR.search(name)
        if _ONE_TIME.fullmatch(key):
            is_token = bool(value)
        elif is_named_so or (name == "hash" and len(value) == 8 and ".php" in "".join(segments)):
            # A token that opened the last page too is a key, and one beside `page` is a cursor.
            reused = _split(referer)[1].get(key) == value
            is_token = bool(_RANDOM.match(value)) and not (
                reused or any(map(PAGING_KEY.fullmatch, query))
            )
        else:
            # Joomla sends its token as a name.
            is_token = value == "1" and len(key) == 32 and bool(_ID.fullmatch(key))
        if is_token:
            return Action("token", _words(key), is_named_so and not _ONE_TIME.fullmatch(key))
    return None


def _switch(url: str, referer: str) -> Action | None:
    """A link that asks for the same page, or the home page, in another language or currency."""
    (segments, query), (here, own) = _split(url), _split(referer)
    keys = [key for key in query if _SWITCH_KEY.fullmatch(key) and query[key] != own.get(key)]
    keys = [key for key in keys if _CODE.fullmatch(query[key]) or "_" in key]
    if not keys or origin_of(url) != origin_of(referer):
        return None
    rest, own_rest = ({k: v for k, v in q.items() if k not in keys} for q in (query, own))
    is_home = not rest and segments in ([], ["index.php"])
    if is_home or (segments == here and rest == own_rest):
        name = "currency" if "curr" in keys[0].lower() else "language"
        return Action(name, _words(keys[0]))
    return None
