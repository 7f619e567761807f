"""Prints the sample mesh as OBJ: hills on a square of 128 metres, with y up."""
from math import cos, sin

CELLS = 128
HEIGHT = 16


def height(u: float, v: float) -> float:
    return HEIGHT * sum(sin((7 << k) * u + 2 * v + k) * cos((7 << k) * v - 3 * u) / (2 << k)
                        for k in range(6))


def main() -> None:
    print("o ground")
    side = CELLS + 1
    for z in range(side):
        for x in range(side):
            print(f"v {x} {height(x / CELLS, z / CELLS):.4f} {z}")
    for z in range(CELLS):
        for x in range(CELLS):
            here = z * side + x + 1
            print(f"f {here} {here + side} {here + 1}")
            print(f"f {here + 1} {here + side} {here + side + 1}")


if __name__ == "__main__":
    main()
