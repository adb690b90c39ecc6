"""Identifiers of patients and encounters, and which of them name the same one."""

from collections import Counter
from collections.abc import Callable, Collection
from functools import partial
from operator import itemgetter
from typing import NamedTuple

from roclab.tables.spelling import quoted

_MOST_LINKS = 32  # in one chain of merges, or from one identifier


class Id(NamedTuple):
    """An identifier, which is unique only together with whoever issued it."""

    value: str
    authority: str = ""
    is_resource_id: bool = False  # FHIR's Patient/7 need not be the patient with record number 7


new_id: Callable[[tuple[str, str, bool]], Id] = partial(tuple.__new__, Id)  # thrice as quick


def have_one_issuer(ids: Collection[Id]) -> bool:
    """Whether their values alone tell them apart, as is usual."""
    return all(len(set(map(itemgetter(part), ids))) <= 1 for part in (1, 2))


class Registry:
    """Links from identifiers to those that replace them, after a merge or as another address."""

    def __init__(self) -> None:
        self._links: list[tuple[Id, Id]] = []
        self.problems: dict[Id, str] = {}

    def link(self, old: Id, new: Id) -> None:
        self._links.append((old, new))

    @property
    def is_empty(self) -> bool:
        return not (self._links or self.problems)

    def resolve(self, ids: Collection[Id]) -> dict[Id, Id]:
        """The identifier that stands for each of these. `problems` gains those left in doubt."""
        if self.is_empty:
            return with_authorities(ids)
        full = with_authorities({*ids, *self.problems, *(one for x in self._links for one in x)})
        problems = {full[one]: problem for one, problem in self.problems.items()}
        links: dict[Id, set[Id]] = {}
        for old, new in self._links:
            if full[old] != full[new]:
                links.setdefault(full[old], set()).add(full[new])

        resolved = {}
        for one in ids:
            survivor = _survivor(full[one], links)
            resolved[one] = survivor or full[one]
            if survivor is None:
                self.problems[one] = (
                    f"The identifier {quoted(one.value)} belongs to several patients or "
                    "encounters, or its merges form a loop. Make it lead to exactly one."
                )
            elif problem := problems.get(full[one]) or problems.get(survivor):
                self.problems[one] = problem
        return resolved


def _survivor(start: Id, links: dict[Id, set[Id]]) -> Id | None:
    """The one identifier at which all links from `start` end, if there is one."""
    reached = {start}
    for _ in range(_MOST_LINKS):
        if links.keys().isdisjoint(reached):
            return reached.pop() if len(reached) == 1 else None
        if sum(len(links.get(one, ())) for one in reached) > _MOST_LINKS:
            break
        reached = {new for old in reached for new in links.get(old, (old,))}
    return None


def with_authorities(ids: Collection[Id]) -> dict[Id, Id]:
    """Each identifier, with the authority that it lacks if only one has issued that value."""
    full = {one: one for one in ids}
    if len({bool(one.authority) for one in ids}) < 2:
        return full
    issued: dict[tuple[str, str, bool], list[Id]] = {}
    for one in full:
        if one.authority:
            issued.setdefault((one.value, "", one.is_resource_id), []).append(one)
    return full | {Id(*bare): found[0] for bare, found in issued.items() if len(found) == 1}


def id_texts(ids: Collection[Id]) -> dict[Id, str]:
    """Each identifier as a table shows it: 007, or 007^NORTH if another hospital has a 007 too."""
    texts = {one: one.value for one in ids}
    if len(set(texts.values())) < len(texts):
        shared = {value for value, uses in Counter(texts.values()).items() if uses > 1}
        texts |= {one: f"{one.value}^{one.authority}" for one in ids if one.value in shared}
    return texts
