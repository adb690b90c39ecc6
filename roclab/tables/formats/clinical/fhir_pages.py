"""Whether the Bundles of a FHIR search or history are all there."""

from collections.abc import Hashable
from typing import NamedTuple

from roclab.tables.formats.clinical.fhir_elements import Element, child, each, get

_ADVICE = "Send every page of the search, each as a part of the same name, or use a bulk export."


class _Page(NamedTuple):
    file: str
    row: int | None
    links: dict[str | None, str | None]
    total: int


class Pages:
    """Collects the Bundles that say that they are part of something larger."""

    def __init__(self) -> None:
        self._pages: list[_Page] = []
        self._addresses: set[str | None] = set()
        self._matches: set[Hashable] = set()

    def add(self, bundle: Element, file: str, row: int | None) -> None:
        links = {get(x, "relation", str): get(x, "url", str) for x in each(bundle, "link")}
        links["previous"] = links.get("previous") or links.get("prev")
        self._addresses.add(links.get("self"))
        total = get(bundle, "total", int) or 0
        if total or links.get("next") or links["previous"]:
            matches = [entry for entry in each(bundle, "entry") if _is_match(entry)]
            if len(matches) < total or links.get("next") or links["previous"]:
                self._pages.append(_Page(file, row, links, total))
                self._matches.update(map(_key, matches))

    def gap(self) -> tuple[str, str, int | None] | None:
        """The message, file and line of the first Bundle whose other pages are missing."""
        found = len(self._matches)
        total = max((page.total for page in self._pages), default=0)
        # A server need not spell a page's own address as the link that led to it.
        if len(self._pages) > 1 and found == total > 0:
            return None
        followed = {page.links.get("next") for page in self._pages} - {None}
        for file, row, links, _ in self._pages:
            if links.get("next") and links["next"] not in self._addresses:
                return f"This Bundle has a next page, which was not sent. {_ADVICE}", file, row
            if links["previous"] and links.get("self") not in followed:
                return f"This Bundle has an earlier page, which was not sent. {_ADVICE}", file, row
        for page in self._pages:
            if page.total > found:
                sign = f'The Bundle\'s "total" is {page.total:,}, but only {found:,} were sent.'
                return f"{sign} {_ADVICE}", page.file, page.row
        return None


def failure(resource: Element) -> str | None:
    """Why an OperationOutcome shows that the server did not give all that was asked for."""
    for issue in each(resource, "issue"):
        is_partial = issue.get("code") in ("incomplete", "too-costly", "throttled", "timeout")
        if is_partial or issue.get("severity") in ("fatal", "error"):
            return "This OperationOutcome says that the server left results out. Export them again."
    return None


def _is_match(entry: Element) -> bool:
    is_outcome = child(entry, "resource").get("resourceType") == "OperationOutcome"
    return not is_outcome and child(entry, "search").get("mode") not in ("include", "outcome")


def _key(entry: Element) -> Hashable:
    """What keeps a page that was sent twice from counting twice."""
    resource = child(entry, "resource")
    name = get(resource, "id", str)
    version = get(child(resource, "meta"), "versionId", str)
    return (get(resource, "resourceType", str), name, version) if name else object()
