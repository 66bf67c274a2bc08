"""What the formats in XML and HTML share: identifiers, references to them, and inherited attributes."""

import copy
from collections.abc import Iterator
from functools import cached_property

from .documents import Document, detach, local_name
from .layout import Element, Layout

_LANGUAGE_ATTRIBUTES = "LANG", "language", "primaryLanguage", "lang", "{http://www.w3.org/XML/1998/namespace}lang"


class Markup(Layout):
    ID = "id"
    REFERENCES: tuple[str, ...] = ()  # the attributes that may name a word or its parts

    def __init__(self, document: Document) -> None:
        self._document, self.root = document, document.root
        self._prefix = self.root.tag.removesuffix(local_name(self.root))
        self._heirs: dict[str, str] = {}  # for each identifier that is gone, the one that stands for it
        self._languages: dict[Element, str] = {}
        super().__init__()

    def to_bytes(self) -> bytes:
        return self._document.to_bytes()

    def _is(self, element: Element | None, name: str) -> bool:
        return element is not None and element.tag == self._prefix + name

    def _children(self, element: Element, name: str) -> list[Element]:
        return list(element.iterchildren(self._prefix + name))

    def _language(self, element: Element) -> str:
        """Engines mark the root as English whatever the page is in, so that says nothing."""
        if (parent := element.getparent()) is None:
            return ""
        if parent not in self._languages:
            self._languages[parent] = self._language(parent)
        return next(filter(None, map(element.get, _LANGUAGE_ATTRIBUTES)), self._languages[parent])

    def _identifier(self, element: Element) -> str | None:
        return inherited(element, self.ID)

    @cached_property
    def _identifiers(self) -> set[str]:
        return {each.get(self.ID) for each in self.root.iter("*")}

    def _unused(self, stem: str) -> str:
        number = 1
        while (name := f"{stem}_{number}") in self._identifiers:
            number += 1
        self._identifiers.add(name)
        return name

    def _copy_after(self, element: Element) -> Element:
        new = copy.deepcopy(element)
        for each in new.iter("*"):
            if self.ID in each.attrib:
                each.set(self.ID, self._unused(each.get(self.ID)))
        element.getparent().insert(element.getparent().index(element) + 1, new)
        return new

    def _remove(self, element: Element, neighbour: Element) -> None:
        self._discard(element, neighbour)

    def _discard(self, element: Element, heir: Element) -> None:
        """Whatever referred to it, or to a part of it, will refer to its heir."""
        for name in filter(None, (each.get(self.ID) for each in element.iter("*"))):
            if self.ID not in heir.attrib:
                heir.set(self.ID, name)
            elif name != heir.get(self.ID):
                self._heirs[name] = heir.get(self.ID)
        detach(element)

    def _finish(self) -> None:
        for attribute in self.REFERENCES if self._heirs else ():
            for element in self.root.xpath(f"//*[@{attribute}]"):
                names = element.get(attribute).split()
                if (current := list(dict.fromkeys(map(self._current, names)))) != names:
                    element.set(attribute, " ".join(current))

    def _current(self, reference: str) -> str:
        name = reference.removeprefix("#")
        mark = reference.removesuffix(name)
        for _ in self._heirs:  # an heir may have gone in its turn
            if name not in self._heirs:
                break
            name = self._heirs[name]
        return mark + name


def lineage(element: Element) -> Iterator[Element]:
    yield element
    yield from element.iterancestors()


def inherited(element: Element, attribute: str) -> str | None:
    return next(filter(None, (each.get(attribute) for each in lineage(element))), None)
