"""Finding a table's header row, and which of its columns is which."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import pairwise

from infra.api.reading import ReadOptions
from infra.errors import Problem, quoted
from infra.spelling import folded, squeezed
from infra.tables import limits
from infra.tables.grid import Grid

_squeezed = lru_cache(maxsize=20_000)(squeezed)


@dataclass(frozen=True)
class Target:
    """A column that the reader looks for. Each list of names is space-separated, the best first."""

    name: str
    names: str = ""
    days: str = ""
    clocks: str = ""
    """With `days`: the names of a date column and a time-of-day column that are joined."""
    beside: tuple[str, ...] = ()
    """Only looked for where one of these targets is there too."""
    by_last_word: bool = False
    """Whether a sole header such as `Fault Code` will do."""

    @cached_property
    def spellings(self) -> list[str]:
        return [squeezed(name) for name in f"{self.name} {self.names} {self.days} {self.clocks}".split()]


@dataclass(frozen=True)
class Layout:
    """The columns of one kind of table."""

    targets: tuple[Target, ...]
    required: tuple[tuple[str, ...], ...]
    """One target of each group must be there."""


@dataclass
class Header:
    line: int
    """The line that the rows follow."""
    names: list[str]
    span: range
    """The positions that belong to this table, which may stand beside another."""
    found: dict[str, list[int]] = field(default_factory=dict)
    given: dict[str, str] = field(default_factory=dict)
    ignored: set[int] = field(default_factory=set)
    lacking: list[str] = field(default_factory=list)

    def others(self) -> dict[str, int]:
        """The named columns that are no target. A name that stands twice gets its position added."""
        taken = self.ignored.union(*self.found.values())
        free = [at for at in self.span if self.names[at] and at not in taken]
        first = {folded(self.names[at]): at for at in reversed(free)}
        return {
            self.names[at] + ("" if first[folded(self.names[at])] == at else f" #{at + 1}"): at for at in free
        }


class NoTable(Problem):
    """A grid lacks the columns. That refuses an upload only if none of its sheets or files has them."""

    def __init__(self, detail: str, matched: int = -1) -> None:
        super().__init__(detail)
        self.matched = matched


def pairs(option: str, values: Sequence[str], targets: Sequence[str]) -> list[tuple[str, str]]:
    """`TARGET:VALUE` options, checked."""
    result = []
    for value in values:
        target, _, rest = (part.strip() for part in value.partition(":"))
        if target.lower() not in targets or not rest:
            wanted = (
                f"Write TARGET:{'NAME' if option == 'column' else 'VALUE'}, with one of {', '.join(targets)}"
            )
            raise Problem(f"{option}={quoted(value)} is not understood. {wanted}.")
        result.append((target.lower(), rest))
    return result


class HeaderFinder:
    def __init__(self, layout: Layout, options: ReadOptions, supplied: Sequence[str] = ()) -> None:
        """`supplied` targets come from outside the table, such as the train from the file's name."""
        self._layout, self._options, self._supplied = layout, options, set(supplied)
        targets = [target.name for target in layout.targets]
        self._named = pairs("column", options.column, targets)
        self._given = dict(pairs("set", options.set, targets))
        self._known: set[tuple[int, tuple[str, ...]]] = set()

    def headers(self, grid: Grid) -> list[Header]:
        """The tables in a grid: usually one, and several where they stand side by side."""
        if not any(any(cells) for _, cells in grid.head):
            raise NoTable(f"{grid.name} is empty.")
        rows = grid.head
        usual = Counter(len(cells) for _, cells in rows).most_common(1)[0][0]
        if self._options.header is not None and rows[0][0] > 0:
            names = [name.strip() for name in re.split("[,;]", self._options.header)]
            if grid.delimiter and usual < len(names):
                raise NoTable(
                    f"`header` names {len(names)} columns, but the rows of {grid.name} have {usual}."
                )
            rows = [(0, names)]
        # An upload's files mostly share their header, and weighing every row of each would be slow.
        rows = [(line, cells) for line, cells in rows if (line, tuple(cells)) in self._known] or rows
        fullest = max(sum(map(bool, cells)) for _, cells in rows)
        best = max(
            (self._match(line, cells, range(len(cells))) for line, cells in rows),
            key=lambda header: (
                not header.lacking,
                len(header.found),
                2 * sum(map(bool, header.names)) > fullest,
            ),
        )
        limits.check_width(grid.name, len(best.names))
        beside = [self._match(best.line, best.names, span) for span in self._side_by_side(best.names)]
        if complete := [header for header in beside or [best] if not header.lacking]:
            for header in complete:
                self._refuse_doubles(grid, header)
            self._known.add((best.line, tuple(best.names)))
            return complete
        listed = ", ".join(quoted(name) for name in best.names[:60] if name)
        advice = "" if best.found else " If it has no header row, name its columns with `header`."
        raise NoTable(
            f"{grid.name} {' and '.join(best.lacking)}. Its columns are: {listed}.{advice}", len(best.found)
        )

    def _side_by_side(self, names: list[str]) -> list[range]:
        gaps = [-1, *(at for at, name in enumerate(names) if not name), len(names)]
        spans = [range(left + 1, right) for left, right in pairwise(gaps) if right > left + 2]
        if len(spans) < 2:
            return []
        plain = HeaderFinder(self._layout, ReadOptions(set=self._options.set), tuple(self._supplied))
        whole = [span for span in spans if (one := plain._match(0, names, span)).found and not one.lacking]
        return whole if len(whole) > 1 else []

    def _match(self, line: int, names: list[str], span: range) -> Header:
        header = Header(line, names, span, given=self._given)
        for name in self._options.ignore:
            header.ignored.update(_positions(name, names, range(len(names))))
            if not _positions(name, names, range(len(names))):
                header.lacking.append(f"has no column {quoted(name)} to ignore")
        for target, name in self._named:
            if positions := _positions(name, names, span):
                header.found.setdefault(target, []).append(positions[0])
            else:
                header.lacking.append(f"has no column {quoted(name)}, which `column` names for {target}")
        settled = {target for target, _ in self._named} | self._given.keys() | self._supplied
        taken = header.ignored.union(*header.found.values())
        free = {_squeezed(names[at]): at for at in reversed(span) if names[at] and at not in taken}
        open_targets = [target for target in self._layout.targets if target.name not in settled]
        header.found |= _recognised(open_targets, free, names, set(header.found))
        for group in self._layout.required:
            if settled.isdisjoint(group) and header.found.keys().isdisjoint(group):
                options = f"column={group[0]}:NAME, or set={group[0]}:VALUE for all rows"
                header.lacking.append(f"has no column for {' or '.join(group)} (pass {options})")
        return header

    def _refuse_doubles(self, grid: Grid, header: Header) -> None:
        by_position = {target for target, name in self._named if name.startswith("#")}
        for target, positions in header.found.items():
            name = header.names[positions[0]]
            twins = [at for at in _positions(name, header.names, header.span) if at not in header.ignored]
            if len(twins) > 1 and target not in by_position and not set(twins) <= set(positions):
                choices = " or ".join(f"column={target}:#{at + 1}" for at in twins)
                raise Problem(f"{grid.name} has {len(twins)} columns named {quoted(name)}. Pass {choices}.")


def _positions(name: str, names: list[str], span: range) -> list[int]:
    if position := re.fullmatch(r"#([0-9]{1,6})", name):
        return [at for at in span if at == int(position[1]) - 1]
    exact = [at for at in span if names[at] == name]
    return exact or [at for at in span if _squeezed(names[at]) == _squeezed(name) != ""]


def _recognised(
    targets: list[Target], free: dict[str, int], names: list[str], named: set[str]
) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    # A column that has a target's own name is that target, even if it is a usual name of another.
    own = {target.spellings[0] for target in targets}
    for target in targets:
        usable = [
            name
            for name in target.spellings
            if name in free and (name == target.spellings[0] or name not in own)
        ]
        if chosen := list(_with_partner(target, usable) if usable else _by_last_word(target, free, names)):
            found[target.name] = [free.pop(name) for name in chosen]
    there = named | found.keys()
    alone = {target.name for target in targets if target.beside and there.isdisjoint(target.beside)}
    return {name: positions for name, positions in found.items() if name not in alone}


def _with_partner(target: Target, usable: list[str]) -> list[str]:
    day, clock = (
        [name for name in usable if name in map(squeezed, part.split())][:1]
        for part in (target.days, target.clocks)
    )
    return day + clock if day and clock and usable[0] in day + clock else usable[:1]


def _by_last_word(target: Target, free: dict[str, int], names: list[str]) -> Iterator[str]:
    if target.by_last_word:
        ending = [
            key for key, at in free.items() if re.split(r"[\W_]+", folded(names[at]))[-1] == target.name
        ]
        if len(ending) == 1:
            yield ending[0]
