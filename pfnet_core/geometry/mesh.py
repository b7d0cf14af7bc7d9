"""A surface of polygons, as its file had it."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pfnet_core.geometry.fields import Fields, colours_of, generated_in, padded, taken
from pfnet_core.geometry.points import Indices, Points
from pfnet_core.geometry.polygons import triangulate

NO_MATERIAL = -1


@dataclass(frozen=True, eq=False)
class Material:
    name: str
    colour: tuple[float, ...] | None = None
    """Red, green and blue from 0 to 1, for where there is no picture."""
    image: Any = None
    """A Pillow image."""
    file: Path | None = None
    """Where the image lies, unless the mesh's own file held it."""


@dataclass(frozen=True, eq=False)
class Texture:
    uv: Points
    """(C, 2): for each of the faces' corners, a place in the image, from its lower left."""
    face_materials: Indices
    """(F,): a place in `materials`, or `NO_MATERIAL`."""
    materials: tuple[Material, ...]
    libraries: tuple[Path, ...] = ()
    """The MTL files that define the materials."""


@dataclass(frozen=True, eq=False)
class Faces:
    """Polygons of any size."""

    corners: Indices
    """(C,): the vertices of the first face, then those of the second, and so on."""
    sizes: Indices
    """(F,): how many corners each face has."""
    fields: Fields = field(default_factory=dict)
    """A value a face, by name."""
    texture: Texture | None = None

    @classmethod
    def of_triangles(cls, triangles: ArrayLike) -> "Faces":
        corners = np.asarray(triangles, np.int64).reshape(-1)
        return cls(corners, np.full(len(corners) // 3, 3))

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, kept: NDArray[np.bool_]) -> "Faces":
        corners, texture = np.repeat(kept, self.sizes), self.texture
        if texture:
            materials = texture.face_materials[kept]
            texture = replace(texture, uv=texture.uv[corners], face_materials=materials)
        return Faces(self.corners[corners], self.sizes[kept], taken(self.fields, kept), texture)

    @property
    def starts(self) -> Indices:
        """(F,): where each face begins in `corners`."""
        return np.cumsum(self.sizes) - self.sizes

    def touching(self, vertices: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """(F,): true for the faces that have one of the marked vertices."""
        owners = np.repeat(np.arange(len(self)), self.sizes)
        return np.bincount(owners[vertices[self.corners]], minlength=len(self)) > 0

    def with_triangles(self, triangles: ArrayLike) -> "Faces":
        """With more faces, which have no material and zero in every field."""
        new, texture = Faces.of_triangles(triangles), self.texture
        if texture:
            materials = padded(texture.face_materials, len(new), NO_MATERIAL)
            texture = replace(
                texture, uv=padded(texture.uv, 3 * len(new)), face_materials=materials
            )
        return Faces(
            np.concatenate([self.corners, new.corners]),
            np.concatenate([self.sizes, new.sizes]),
            {name: padded(values, len(new)) for name, values in self.fields.items()},
            texture,
        )


@dataclass(frozen=True, eq=False)
class Mesh:
    vertices: Points
    """(V, 3) float64 and finite. Some may belong to no face, as a completion's new points do."""
    faces: Faces
    fields: Fields = field(default_factory=dict)
    """A value a vertex, named as a `Cloud`'s are."""

    @classmethod
    def of_triangles(
        cls, vertices: ArrayLike, triangles: ArrayLike, fields: Fields | None = None
    ) -> "Mesh":
        return cls(np.asarray(vertices, np.float64), Faces.of_triangles(triangles), fields or {})

    @cached_property
    def triangulation(self) -> tuple[Indices, Indices]:
        """Triangles as (T, 3) places in `faces.corners`, and (T,) the faces that they fill."""
        return triangulate(self.vertices, self.faces.corners, self.faces.sizes)

    @property
    def triangles(self) -> Indices:
        """(T, 3) vertices, wound as their faces are."""
        return self.faces.corners[self.triangulation[0]]

    @property
    def loose(self) -> NDArray[np.bool_]:
        """(V,): true for the vertices of no face."""
        return np.bincount(self.faces.corners, minlength=len(self.vertices)) == 0

    @property
    def colours(self) -> NDArray[np.floating] | None:
        """(V, 3) from 0 to 1."""
        return colours_of(self.fields)

    @property
    def generated(self) -> NDArray[np.bool_]:
        """(V,): true for the vertices that a completion added."""
        return generated_in(self.fields, len(self.vertices))

    def keeping(self, vertices: NDArray[np.bool_]) -> "Mesh":
        """With only the marked vertices, and the faces that need no other."""
        faces = self.faces[~self.faces.touching(~vertices)]
        faces = replace(faces, corners=(np.cumsum(vertices) - 1)[faces.corners])
        return Mesh(self.vertices[vertices], faces, taken(self.fields, vertices))
