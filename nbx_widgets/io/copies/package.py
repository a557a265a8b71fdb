"""An .xlsx file as its parts, of which only those that change are written anew."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from xml.dom import minidom
from xml.dom.minidom import Element

WORKBOOK = "xl/workbook.xml"
# minidom writes a line break in an attribute so that it is read as a space.
_BREAK, _STAND_IN = re.compile(r"&#(?=(?:10|13|x[AD]);)"), "\ufdd0"


class Package:
    """A zip archive of XML parts. Their paths are in lower case, as case means nothing there."""

    def __init__(self, content: bytes) -> None:
        self._zip = zipfile.ZipFile(io.BytesIO(content))
        self._names = {name.lower(): name for name in self._zip.namelist()}
        self._written: dict[str, str] = {}

    @property
    def paths(self) -> list[str]:
        return list(self._names)

    def read(self, path: str) -> str:
        return self._written.get(path) or self._zip.read(self._names[path]).decode("utf-8-sig")

    def write(self, path: str, xml: str) -> None:
        self._written[path] = xml

    def remove(self, path: str) -> None:
        """Remove one of the workbook's parts, and the entries that name it."""
        del self._names[path]
        name = posixpath.basename(path)
        for index in ("[content_types].xml", _links_of(WORKBOOK)):
            with self.editing(index) as root:
                for entry in children(root):
                    target = entry.getAttribute("PartName") or entry.getAttribute("Target")
                    if posixpath.basename(target).lower() == name:
                        root.removeChild(entry)

    def root(self, path: str) -> Element:
        return parsed(self.read(path))

    @contextmanager
    def editing(self, path: str) -> Iterator[Element]:
        root = self.root(path)
        before = written(root)
        yield root
        if (after := written(root)) != before:
            self.write(path, after)

    def links(self, path: str) -> dict[str, tuple[str, str]]:
        """List the parts that a part refers to, by id, as their kind and their path."""
        if _links_of(path) not in self._names:
            return {}
        found = {}
        for link in children(self.root(_links_of(path))):
            target = posixpath.join("/", posixpath.dirname(path), link.getAttribute("Target"))
            target = posixpath.normpath(target).lstrip("/").lower()
            if target in self._names:
                found[link.getAttribute("Id")] = link.getAttribute("Type").split("/")[-1], target
        return found

    def linked(self, path: str, *kinds: str) -> list[str]:
        return [target for kind, target in self.links(path).values() if kind in kinds]

    def worksheets(self) -> dict[str, str]:
        """Find each worksheet's path, by its name."""
        links = self.links(WORKBOOK)
        return {
            sheet.getAttribute("name"): links[link][1]
            for sheet in elements(self.root(WORKBOOK), "sheet")
            for attribute, link in sheet.attributes.items()
            if attribute.endswith(":id") and link in links and links[link][0] == "worksheet"
        }

    def content(self) -> bytes:
        file = io.BytesIO()
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as copy:
            for path, name in self._names.items():
                copy.writestr(name, self._written.get(path) or self._zip.read(name))
        return file.getvalue()


def _links_of(path: str) -> str:
    folder, name = posixpath.split(path)
    return f"{folder}/_rels/{name}.rels"


def parsed(xml: str) -> Element:
    """Parse with minidom, as ElementTree renames the prefixes that Excel lists in `Ignorable`."""
    root = minidom.parseString(_BREAK.sub(_STAND_IN, xml)).documentElement
    assert root is not None
    return root


def written(root: Element) -> str:
    declaration = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
    return declaration + root.toxml().replace(_STAND_IN, "&#")


def elements(root: Element, *names: str) -> list[Element]:
    """Find the elements of these names at any depth, whatever their namespace."""
    return [found for name in names for found in root.getElementsByTagNameNS("*", name)]


def children(parent: Element, *names: str) -> list[Element]:
    found = (child for child in parent.childNodes if isinstance(child, Element))
    return [child for child in found if not names or child.localName in names]


def text_of(element: Element) -> str:
    return "".join(node.data for node in element.childNodes if isinstance(node, minidom.Text))


def set_text(element: Element, text: str) -> None:
    assert element.ownerDocument is not None
    element.childNodes[:] = []
    element.appendChild(element.ownerDocument.createTextNode(text))


def add_child(
    parent: Element, name: str, before: Element | None = None, **given: object
) -> Element:
    """Add an element with these attributes, in the namespace of its parent."""
    assert parent.ownerDocument is not None
    name = f"{parent.prefix}:{name}" if parent.prefix else name
    child = parent.ownerDocument.createElementNS(parent.namespaceURI, name)
    for attribute, value in given.items():
        child.setAttribute(attribute, str(value))
    parent.insertBefore(child, before)
    if parent.hasAttribute("count"):
        parent.setAttribute("count", str(len(children(parent))))
    return child


def drop(element: Element) -> None:
    """Remove an element, and with it a list that is left empty, which Excel takes for damage."""
    parent = element.parentNode
    assert isinstance(parent, Element)
    parent.removeChild(element)
    if parent.hasAttribute("count"):
        parent.setAttribute("count", str(len(children(parent))))
    if children(parent) or parent.localName == "commentList":  # which has to be there
        return
    if isinstance(above := parent.parentNode, Element):
        drop(above if parent.localName == "sparklines" else parent)
