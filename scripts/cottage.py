"""Prints a cottage as OBJ: boxes that run into each other, with an island of UVs for each face."""
from math import cos, dist, radians, sin, sqrt
from typing import Iterator, Mapping, Sequence

Point = tuple[float, float, float]
Quad = Sequence[Point]

GUTTER = 0.012  # of the picture's side


def box(low: Point, high: Point, tilt: float = 0, about: Point = (0, 0, 0)) -> list[Quad]:
    """Wound outward, turned by `tilt` degrees round the x axis, and then moved by `about`."""
    def corner(bits: int) -> Point:
        x, y, z = ((high if bits >> axis & 1 else low)[axis] for axis in range(3))
        c, s = cos(radians(tilt)), sin(radians(tilt))
        return x + about[0], c * y - s * z + about[1], s * y + c * z + about[2]

    faces = (0, 4, 6, 2), (1, 3, 7, 5), (0, 1, 5, 4), (2, 6, 7, 3), (0, 2, 3, 1), (4, 5, 7, 6)
    return [[corner(bits) for bits in face] for face in faces]


def shelve(sizes: Sequence[tuple[float, float]], scale: float) -> list[tuple[float, float]] | None:
    """Each rectangle's lower corner, in rows of the tallest first. None if they do not fit."""
    places = [(0.0, 0.0)] * len(sizes)
    x = y = top = GUTTER
    for index in sorted(range(len(sizes)), key=lambda index: -sizes[index][1]):
        width, height = (scale * side + GUTTER for side in sizes[index])
        if x + width > 1:
            x, y = GUTTER, top
        places[index] = x, y
        x, top = x + width, max(top, y + height)
        if x > 1 or top > 1:
            return None
    return places


def obj_lines(objects: Mapping[str, Sequence[Quad]]) -> Iterator[str]:
    """The quads are rectangles. All get the same texels to a metre."""
    sizes = [(dist(a, b), dist(a, d)) for quads in objects.values() for a, b, _, d in quads]
    scale = 1 / sqrt(sum(width * height for width, height in sizes))
    while (places := shelve(sizes, scale)) is None:
        scale *= 0.98
    count = 0
    for name, quads in objects.items():
        yield f"o {name}"
        for quad in quads:
            (u, v), (width, height) = places[count], sizes[count]
            for point, (across, up) in zip(quad, [(0, 0), (1, 0), (1, 1), (0, 1)]):
                yield "v {:.6f} {:.6f} {:.6f}".format(*point)
                yield f"vt {u + across * scale * width:.6f} {v + up * scale * height:.6f}"
            yield "f " + " ".join(f"{4 * count + i}/{4 * count + i}" for i in (1, 2, 3, 4))
            count += 1


COTTAGE = {
    "ground": box((-4, -0.2, -3), (4, 0, 4.5)),
    "walls": [*box((-2.5, -0.1, -1.5), (2.5, 2.4, 1.5)),
              *box((-2.49, -1.05, -1.05), (2.49, 1.05, 1.05), 45, (0, 2.4, 0))],
    "roof": [*box((-2.9, -0.05, -0.1), (2.9, 0.1, 2.7), 45, (0, 3.9, 0)),
             *box((-2.89, -0.05, -2.7), (2.89, 0.1, 0.1), -45, (0, 3.9, 0)),
             *box((1, 2.5, -0.3), (1.6, 4.7, 0.3))],
    "porch": [*box((-1.6, -0.1, 1.4), (0.4, 0.2, 3.1)), *box((-1.7, 1.9, 1.4), (0.5, 2, 3.2)),
              *box((-1.5, 0.1, 2.8), (-1.35, 1.95, 2.95)),
              *box((0.15, 0.1, 2.8), (0.3, 1.95, 2.95)), *box((-1, 0.1, 1.4), (-0.2, 1.8, 1.56))],
    "bench": [*box((1, 0.4, 1.6), (2.3, 0.48, 2.1)), *box((1.1, -0.1, 1.65), (1.2, 0.44, 2.05)),
              *box((2.1, -0.1, 1.65), (2.2, 0.44, 2.05))],
}

if __name__ == "__main__":
    print("\n".join(obj_lines(COTTAGE)))
