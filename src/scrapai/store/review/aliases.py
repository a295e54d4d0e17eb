"""One page at several addresses: by rel=canonical, or by a parameter that makes no difference.

Sites get both wrong, so addresses are joined only where every item found under them agrees.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache

# A parameter must have made no difference on this many pages before it is trusted not to.
_PROOF = 3


@dataclass(slots=True, eq=False)
class Address:
    """A stored item, or a pending new one, as far as its place and content go."""

    id: int
    stored: bool
    seen: bool
    """Whether this run has met it."""
    kind: tuple[str, bytes]
    """Its callback and variant. Only items of one kind can be the same."""
    url: str
    canonical: str | None
    digest: bytes

    @property
    def target(self) -> object:
        return self.kind, self.canonical or self.url

    @property
    def path(self) -> object:
        return self.kind, self.url.partition("?")[0]

    @property
    def parameters(self) -> set[tuple[str, str]]:
        pairs = filter(None, self.url.partition("?")[2].split("&"))
        return {pair.partition("=")[::2] for pair in pairs}

    def without(self, names: Collection[str]) -> object:
        return self.path, frozenset(pair for pair in self.parameters if pair[0] not in names)


@dataclass
class Aliases:
    learned: set[str]
    """The parameters that are known to make no difference. `match` keeps it up to date."""
    _by_target: dict[object, list[Address]] = field(default_factory=lambda: defaultdict(list))
    _by_path: dict[object, list[Address]] = field(default_factory=lambda: defaultdict(list))

    def match(
        self, new: list[Address], stored: Iterable[Address]
    ) -> Iterator[tuple[Address, Address]]:
        """Each new item that is another one, with that other. An unseen one is matched once."""
        new = sorted(new, key=lambda one: (one.canonical is not None, len(one.url), one.url))
        targets, paths = {one.target for one in new}, {one.path for one in new}
        old = [one for one in stored if one.target in targets or one.path in paths]
        for one in (*old, *new):
            self._by_target[one.target].append(one)
            self._by_path[one.path].append(one)
        agree = cache(
            lambda target: len({one.digest for one in self._by_target[target] if one.seen}) == 1
        )
        contents = cache(self._contents)
        equal: dict[object, Address] = {}
        for one in sorted(old, key=lambda one: one.seen):
            equal[one.target, one.digest] = equal["path", one.path, one.digest] = one
        proofs: Counter[str] = Counter()
        credible, single = self.learned | self._idle_for_several(), []
        for one in new:
            other = equal.get((one.target, one.digest)) if agree(one.target) else None
            if not other and (other := equal.get(("path", one.path, one.digest))):
                names = frozenset(name for name, _ in one.parameters ^ other.parameters)
                if len(contents(one.path, names)[one.without(names)]) > 1:
                    self.learned -= names
                    proofs.subtract(dict.fromkeys(names, len(new)))
                    other = None
                elif other.seen and not names <= credible:
                    other = None
                else:
                    proofs.update(names)
            if other:
                yield one, other
                other.seen = True
            else:
                equal[one.target, one.digest] = equal["path", one.path, one.digest] = one
                single.append(one)
        self.learned |= {name for name, count in proofs.items() if count >= _PROOF}
        yield from self._moved(single, [one for one in old if not one.seen], agree)

    def _idle_for_several(self) -> set[str]:
        """The parameters that make no difference to two or more different items.

        Where every page gives the same values, it may be the config that tells none apart.
        """
        found = defaultdict(set)
        for addresses in self._by_path.values():
            first: dict[bytes, Address] = {}
            for one in addresses:
                for name, _ in one.parameters ^ first.setdefault(one.digest, one).parameters:
                    found[name].add(one.digest)
        return {name for name, digests in found.items() if len(digests) > 1}

    def _contents(self, path: object, names: frozenset[str]) -> dict[object, set[bytes]]:
        """By URL without these parameters: the different items that the run found there."""
        found = defaultdict(set)
        for one in self._by_path[path]:
            if one.seen:
                found[one.without(names)].add(one.digest)
        return found

    def _moved(
        self, new: list[Address], unseen: list[Address], agree: Callable[[object], bool]
    ) -> Iterator[tuple[Address, Address]]:
        """The items whose values have changed together with their address."""
        by_url = {one.without(self.learned): one for one in unseen}
        for one in new:
            other = by_url.get(one.without(self.learned))
            if not other and agree(one.target):
                stored = [each for each in self._by_target[one.target] if each.stored]
                other = stored[0] if len(stored) == 1 else None
            if other and not other.seen:
                yield one, other
                other.seen = True
