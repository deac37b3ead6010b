"""The memory of an array that can be changed. A write gives it a new node, and its views then read that one.

After a branch or a loop, a variable may hold one array or another. It then gets storage of its own, with an `Alias` for
each older storage that it may be, and a flag that the run computes. Among aliases the youngest is kept up to date: a
write to it costs nothing more, and an older one takes its contents only when that is read. So a loop that swaps two
arguments copies neither.
"""

from __future__ import annotations

from dataclasses import dataclass

from . import _core
from ._tracing import caller, cannot_compile, current

Flag = _core.Node | bool

UNSURE = (
    "cannot tell how an array shares memory with another that has been changed, since one is a view from a branch or a"
    " loop, or a reshape of elements that are not contiguous; make a copy, or change the array through one name only"
)


@dataclass(frozen=True, eq=False)
class Alias:
    older: Storage
    younger: Storage
    flag: Flag
    is_whole: bool  # If not, they may share elements in any way, and one cannot be read after the other is changed.


class Storage:
    __slots__ = ("_latest", "born", "first", "has_aliases", "is_listed", "stale_if", "value")

    def __init__(self, node: _core.Node, born: int) -> None:
        self.value = node
        self.born = born
        self.first: _core.Node | None = node  # None if it may differ from its older aliases from the start.
        self.has_aliases = False
        self.is_listed = False  # Whether a list of a length that the run decides holds a copy of it.
        self.stale_if: list[Flag] = []
        self._latest: tuple[list[object], _core.Node] = [], node

    @property
    def is_changed(self) -> bool:
        return self.value is not self.first

    def read(self) -> _core.Node:
        if not self.has_aliases:
            return self.value
        for flag in self.stale_if:
            _refuse_if(flag)
        fresher = [
            each for each in current().aliases if each.older is self and each.is_whole and each.younger.is_changed
        ]
        key: list[object] = [self.value, *(part for each in fresher for part in (each.flag, each.younger.value))]
        if len(key) != len(self._latest[0]) or any(a is not b for a, b in zip(key, self._latest[0])):
            node = self.value
            for each in fresher:
                node = _replaced_if(each.flag, node, each.younger.value)
            self._latest = key, node
        return self._latest[1]

    def write(self, node: _core.Node) -> None:
        tracing = current()
        if self.is_listed:
            raise cannot_compile("an array is changed after it was put in a list that grows; append a copy of it")
        tracing.has_writes = True
        tracing.assign(self, node)
        for each in tracing.aliases if self.has_aliases else ():
            if each.older is self and each.is_whole:
                tracing.assign(each.younger, _replaced_if(each.flag, each.younger.value, node))
            elif each.older is self:
                each.younger.stale_if.append(each.flag)
            elif each.younger is self and not each.is_whole and each.flag is True:
                each.older.stale_if.append(True)
            elif each.younger is self and not each.is_whole:
                _refuse_if(each.flag)


def add_alias(older: Storage, younger: Storage, flag: Flag, is_whole: bool) -> None:
    """No storage that has an alias so far may be younger than `younger`: in `read`, the last one wins."""
    older.has_aliases = younger.has_aliases = True
    current().aliases += (Alias(older, younger, flag, is_whole),)


def aliases_of(storage: Storage) -> list[tuple[Storage, Flag, bool]]:
    """Each storage that it may be, itself included, with the flag and whether it would be so as a whole."""
    found: list[tuple[Storage, Flag, bool]] = [(storage, True, True)]
    for each in current().aliases if storage.has_aliases else ():
        if storage in (each.older, each.younger):
            found.append((each.younger if each.older is storage else each.older, each.flag, each.is_whole))
    return found


def _refuse_if(flag: Flag) -> None:
    if isinstance(flag, bool):
        raise cannot_compile(UNSURE)
    check = _core.apply("require", [flag, _core.apply("logical_not", [flag]), "CompileError: " + UNSURE, []], *caller())
    current().add_steps([check])


def _replaced_if(flag: Flag, old: _core.Node, new: _core.Node) -> _core.Node:
    # Arrays of two shapes are never the same one. A loop meets such a pair until its extents have settled.
    if any(isinstance(a, int) and isinstance(b, int) and a != b for a, b in zip(old.shape, new.shape)):
        return old
    fitted: _core.Node = _core.apply("broadcast_to", [new, old.shape])
    if isinstance(flag, bool):
        return fitted
    branch, result = _core.branch(flag, [[], []], [[fitted], [old]])
    current().add_steps([branch])
    return result
