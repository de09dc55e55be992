"""Nodes, elements and sets of an Abaqus input file, with each instance in its place."""

import copy
import math
import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from casehard._support.errors import InputError, place
from casehard._support.types import Floats, Integers
from casehard.io.abaqus_syntax import Block, read_blocks
from casehard.io.mesh_file import FileMesh, corner_count

MOST_INSTANCES = 1000
_ELEMENT = re.compile(
    r"(?:(?P<plane>CPEG?|CPS|DCC?2D|AC2D|EMC2D|M3D|D?S)|(?P<revolved>CG?AX|DCC?AX|ACAX))(?P<nodes>[3468])[A-Z]*5?"
    r"|T[23]D(?P<line>[23])[A-Z]*"
)
_GENERATORS = {"ngen", "nfill", "ncopy", "nmap", "elgen", "elcopy"}

Members = dict["_Scope", Integers]  # labels, by the part or instance that numbers them


@dataclass(eq=False)
class _Scope:
    """A part, an instance or the top level, each with its own numbering."""

    labels: list[Integers] = field(default_factory=list)
    points: list[Floats] = field(default_factory=list)
    elements: list[Integers] = field(default_factory=list)  # the label, then the nodes
    lines: list[Integers] = field(default_factory=list)  # the label, then the two ends
    sets: dict[tuple[str, str], tuple[str, Members]] = field(
        default_factory=dict
    )  # by kind and name
    placement: list[list[float]] = field(default_factory=list)
    kinds: set[str] = field(default_factory=set)

    def add_to_set(self, kind: str, name: str, owner: "_Scope", labels: Integers) -> None:
        members = self.sets.setdefault((kind, name.lower()), (name, {}))[1]
        members[owner] = np.unique(np.concatenate([members.get(owner, labels), labels]), axis=0)

    def placed_points(self) -> Floats:
        points = np.vstack([np.empty((0, 3)), *self.points])
        for row in self.placement:
            if len(row) <= 3:
                points = points + np.r_[row, 0, 0][:3]
            elif len(row) == 7 and math.dist(row[:3], row[3:6]) > 1e-12:
                from scipy.spatial.transform import Rotation

                start, axis = np.array(row[:3]), np.subtract(row[3:6], row[:3])
                turn = Rotation.from_rotvec(axis / np.linalg.norm(axis) * row[6], degrees=True)
                points = turn.apply(points - start) + start
            else:
                raise InputError(f"{row} is neither an instance's translation nor its rotation.")
        return points


class _Reader:
    def __init__(self) -> None:
        self.top = self.scope = _Scope()
        self.parts: dict[str, _Scope] = {}
        self.instances: dict[str, tuple[str, _Scope]] = {}

    def read(self, block: Block) -> None:
        keyword = block.keyword
        if keyword in _GENERATORS or (
            keyword == "system" and any(any(_floats(row)) for row in block.rows())
        ):
            raise InputError(
                f"*{keyword} is not read. Write the mesh out in full, as Abaqus/CAE does."
            )
        if keyword == "part":
            self.scope = self.parts[block.option("name").lower()] = _Scope()
        elif keyword == "instance":
            self._instance(block)
        elif keyword in ("endpart", "endinstance"):
            self.scope = self.top
        elif keyword == "node":
            self._nodes(block)
        elif keyword == "element":
            self._elements(block)
        elif keyword in ("nset", "elset"):
            self._set(block)
        elif keyword == "surface":
            self._surface(block)

    def _instance(self, block: Block) -> None:
        name, part = block.option("name"), self.parts.get(block.option("part").lower())
        if part is None:
            raise InputError(
                f"instance {name!r} is of part {block.options['part']!r}, which is not defined."
            )
        if len(self.instances) >= MOST_INSTANCES:
            raise InputError(f"there are more than {MOST_INSTANCES:,} instances.")
        self.scope = copy.deepcopy(part)
        self.scope.placement = [_floats(row) for row in block.rows()]
        self.instances[name.lower()] = name, self.scope

    def _nodes(self, block: Block) -> None:
        if block.options.get("system", "R").upper() != "R":
            raise InputError(f"*node, system={block.options['system']} is not read. Use x and y.")
        table = np.array([[*_floats(row), 0, 0, 0][:4] for row in block.rows()]).reshape(-1, 4)
        self.scope.labels.append(table[:, 0].astype(np.int64))
        self.scope.points.append(table[:, 1:])
        if "nset" in block.options:
            self.scope.add_to_set("nset", block.options["nset"], self.scope, self.scope.labels[-1])

    def _elements(self, block: Block) -> None:
        kind = block.option("type").upper()
        if not (match := _ELEMENT.fullmatch(kind)):
            fault = (
                "is 3D. Export a 2D section"
                if "3D" in kind
                else "is not a plane or axisymmetric solid"
            )
            raise InputError(f"element type {kind} {fault}.")
        width = 1 + int(match["nodes"] or match["line"])
        labels = _labels([cell for row in block.rows() for cell in row])
        if len(labels) % width:
            raise InputError(f"each {kind} element needs a label and {width - 1} nodes.")
        table = labels.reshape(-1, width)
        if match["line"]:
            self.scope.lines.append(table[:, [0, 1, -1]])
        elif len(table):
            self.scope.elements.append(table)
            self.scope.kinds.add("axisymmetric" if match["revolved"] else "plane")
        if "elset" in block.options:
            self.scope.add_to_set("elset", block.options["elset"], self.scope, table[:, 0])

    def _owner(self, instance: str | None) -> _Scope:
        if not instance:
            return self.scope
        if instance.lower() not in self.instances:
            raise InputError(f"instance {instance!r} is not defined.")
        return self.instances[instance.lower()][1]

    def _members(self, kind: str, entry: str, owner: _Scope) -> Members:
        """A label or a set's name, either of which may follow an instance's name and a point."""
        instance, _, rest = entry.partition(".")
        if rest and instance.lower() in self.instances:
            entry, owner = rest, self._owner(instance)
        if entry.isdigit():
            return {owner: _labels([entry])}
        for scope in (owner, self.scope):
            if (kind, entry.lower()) in scope.sets:
                return dict(scope.sets[kind, entry.lower()][1])
        raise InputError(f"{kind} {entry!r} is used before it is defined.")

    def _set(self, block: Block) -> None:
        kind, owner = block.keyword, self._owner(block.options.get("instance"))
        name = block.option(kind)
        entries = [cell for row in block.rows() for cell in row if cell]
        if "generate" in block.options:
            defined = (
                owner.labels if kind == "nset" else [t[:, 0] for t in owner.elements + owner.lines]
            )
            known = np.concatenate([np.empty(0, dtype=np.int64), *defined])
            for row in block.rows():
                first, last, step = [*_labels(row), 1, 1][:3]
                chosen = (known >= first) & (known <= last) & ((known - first) % max(step, 1) == 0)
                self.scope.add_to_set(kind, name, owner, known[chosen])
            return
        self.scope.add_to_set(kind, name, owner, _labels([e for e in entries if e.isdigit()]))
        for entry in (entry for entry in entries if not entry.isdigit()):
            for scope, labels in self._members(kind, entry, owner).items():
                self.scope.add_to_set(kind, name, scope, labels)
        if kind == "nset" and "elset" in block.options:
            for scope, labels in self._members("elset", block.options["elset"], owner).items():
                for table in scope.elements + scope.lines:
                    self.scope.add_to_set(
                        kind, name, scope, table[np.isin(table[:, 0], labels), 1:].ravel()
                    )

    def _surface(self, block: Block) -> None:
        name, kind = block.option("name"), block.options.get("type", "element").lower()
        for entry, side, *_ in ([*row, ""] for row in block.rows() if kind in ("element", "node")):
            for scope, labels in self._members(
                "nset" if kind == "node" else "elset", entry, self.scope
            ).items():
                if kind == "node":
                    self.scope.add_to_set("nset", name, scope, labels)
                    continue
                for table in scope.elements:
                    corners = table[
                        np.isin(table[:, 0], labels), 1 : 1 + corner_count(table.shape[1] - 1)
                    ]
                    sides = np.stack([corners, np.roll(corners, -1, axis=1)], axis=-1)
                    if re.fullmatch(r"[sSeE][1-4]", side):
                        sides = sides[:, int(side[1]) - 1 : int(side[1])]
                    elif side:  # a shell's top or bottom is no face of the section
                        continue
                    self.scope.add_to_set("surface", name, scope, sides.reshape(-1, 2))

    def mesh(self) -> FileMesh:
        placed = [("", self.top), *self.instances.values()]
        if not self.instances and len(self.parts) > 1:
            raise InputError(
                f"there are {len(self.parts)} parts, and no *instance that places them."
            )
        if not self.instances:
            placed += [("", part) for part in self.parts.values()]
        kinds = set().union(*(scope.kinds for _, scope in placed))
        if len(kinds) > 1:
            raise InputError("the file mixes plane and axisymmetric elements.")
        numberings, offset = {}, 0
        for _, scope in placed:
            numberings[scope] = _Numbering(scope, offset)
            offset += sum(map(len, scope.labels))
        mesh = FileMesh(
            np.vstack([scope.placed_points() for _, scope in placed]),
            [numberings[scope](table[:, 1:]) for _, scope in placed for table in scope.elements],
            axisymmetric=kinds == {"axisymmetric"},
        )
        for prefix, scope in placed:
            # A surface is the most exact, so it comes last and wins a shared name.
            for (kind, _), (name, members) in sorted(
                scope.sets.items(), key=lambda item: item[0][0]
            ):
                found = [
                    numberings[s](_set_nodes(kind, s, labels))
                    for s, labels in members.items()
                    if s in numberings
                ]
                if sum(map(len, found)):
                    mesh.sets[
                        f"{prefix}.{name}" if prefix and len(self.instances) > 1 else name
                    ] = np.concatenate(found)
        return mesh


def _set_nodes(kind: str, scope: _Scope, labels: Integers) -> Integers:
    """An element set names a face only through its line elements."""
    if kind != "elset":
        return labels
    lines = np.vstack([np.empty((0, 3), dtype=np.int64), *scope.lines])
    return lines[np.isin(lines[:, 0], labels), 1:]


class _Numbering:
    """From a scope's node labels to rows of the whole mesh."""

    def __init__(self, scope: _Scope, offset: int) -> None:
        self.labels, rows, counts = np.unique(
            np.concatenate([np.empty(0, dtype=np.int64), *scope.labels]),
            return_index=True,
            return_counts=True,
        )
        if (counts > 1).any():
            raise InputError(f"node {self.labels[counts.argmax()]} is defined twice.")
        self.rows = rows + offset

    def __call__(self, labels: Integers) -> Integers:
        if (missing := ~np.isin(labels, self.labels)).any():
            raise InputError(f"node {labels[missing][0]} is used but not defined.")
        return np.asarray(self.rows[np.searchsorted(self.labels, labels)])


def _floats(cells: list[str]) -> list[float]:
    try:
        row = [float(cell.lower().replace("d", "e") or 0) for cell in cells]
    except ValueError:
        row = [np.nan]
    if not sum(map(abs, row)) < 1e15:
        raise InputError(f"{', '.join(cells)[:80]!r} is not a row of numbers within ±1e15.")
    return row


def _labels(cells: list[str]) -> Integers:
    try:
        return np.array([int(cell) for cell in cells], dtype=np.int64)
    except (ValueError, OverflowError) as error:
        raise InputError(f"a label is not a whole number: {error}.") from None


def read_abaqus(file: Path) -> FileMesh:
    reader = _Reader()
    for block in read_blocks(file):
        with place(block.where):
            reader.read(block)
    return reader.mesh()
