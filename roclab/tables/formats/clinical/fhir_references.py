"""What a FHIR Reference points to, and the addresses under which a resource can be found."""

import re
from functools import cache
from typing import Any
from urllib.parse import parse_qs, unquote

from roclab.tables.formats.clinical.fhir_elements import (
    Element,
    InvalidResourceError,
    child,
    codes,
    each,
    get,
)
from roclab.tables.formats.clinical.identifiers import Id, new_id

_USUAL = re.compile(r"(?:Patient|Encounter)/([\w.-]+)")  # much quicker than the general forms
_LITERAL = re.compile(r"(?:(.*)/)?([A-Z][A-Za-z]+)/([^/]+)(?:/_history/[^/]*)?/?", re.DOTALL)
_CONDITIONAL = re.compile(r"(?:(.*)/)?([A-Z][A-Za-z]+)\?(.*)", re.DOTALL)


class References:
    """Reads references. One that recurs in a file is read only once."""

    def __init__(self) -> None:
        self.address = cache(_address)
        self._container: Element = {}
        self._contained: dict[str, Element] = {}

    def target(self, reference: Any, server: str, container: Element) -> Id | None:
        """`container` is the resource whose `contained` a reference such as #p looks into."""
        if type(reference) is not dict:
            if reference is None:
                return None
            raise InvalidResourceError('A reference must be an object, as in {"reference": "…"}.')
        literal = reference.get("reference")
        if literal and type(literal) is str and literal[0] != "#":
            return self.address(literal, server)
        literal = get(reference, "reference", str)
        # A contained resource's id means nothing outside its container.
        inner = self.contained(container, literal) if literal else {}
        return record_number(inner) or identifier(child(reference, "identifier"))

    def contained(self, container: Element, literal: str) -> Element:
        if container is not self._container:  # or a report of n results would be searched n times
            self._contained = {f"#{one.get('id')}": one for one in each(container, "contained")}
            self._container = container
        return self._contained.get(literal, {})

    def addresses(self, resource: Element, url: str) -> list[Id]:
        """Every way to refer to a resource."""
        by_url = _address(url, "") if url else None
        identifiers = map(identifier, each(resource, "identifier"))
        return list(filter(None, (self.own_address(resource, url), by_url, *identifiers)))

    def own_address(self, resource: Element, url: str) -> Id | None:
        """What a relative reference to this resource leads to."""
        if name := get(resource, "id", str):
            return _resource_id(resource["resourceType"], name, server_of(url))
        return _address(url, "") if url else None


def server_of(url: str) -> str:
    """The server in a Bundle entry's fullUrl, to which its relative references lead."""
    return url.partition("/_history/")[0].rsplit("/", 2)[0] if "://" in url else ""


def identifier(element: Element) -> Id | None:
    value = get(element, "value", str)
    return Id(value, get(element, "system", str) or "") if value else None


def record_number(resource: Element) -> Id | None:
    """The medical record number if one is marked so, or else the first identifier still in use."""

    def rank(element: Element) -> tuple[bool, bool]:
        kinds = [code.value for code in codes(each(child(element, "type"), "coding"))]
        return element.get("use") == "old", "MR" not in kinds

    return next(filter(None, map(identifier, sorted(each(resource, "identifier"), key=rank))), None)


def _address(reference: str, server: str) -> Id:
    if usual := _USUAL.fullmatch(reference):
        return new_id((usual[1], server, True))
    if search := _CONDITIONAL.fullmatch(reference):
        parameters = parse_qs(search[3].replace("+", "%2B"))
        if "identifier" in parameters:
            system, _, value = parameters["identifier"][0].rpartition("|")
            return Id(value, system)
        if "_id" in parameters:
            return _resource_id(search[2], parameters["_id"][0], search[1] or server)
    elif literal := _LITERAL.fullmatch(unquote(reference)):
        return _resource_id(literal[2], literal[3], literal[1] or server)
    return Id(unquote(reference).removeprefix("urn:uuid:"), "", True)


def _resource_id(kind: str, name: str, server: str) -> Id:
    return Id(name if kind in ("Patient", "Encounter") else f"{kind}/{name}", server, True)
