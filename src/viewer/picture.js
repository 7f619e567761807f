// Draws points and lines over a shaded frame, hidden where the mesh is in front of them.
import { corners } from './camera.js';
import { step, subtract } from './vector.js';

const HIDDEN_OPACITY = 0.13; // lines behind the mesh stay faintly visible

export class Picture {
  /** `density` is the frame's pixels per CSS pixel, in which radii and thicknesses are given. */
  constructor({ view, pixels, depths }, density) {
    Object.assign(this, { view, depths, density });
    this.image = new ImageData(pixels.slice(), view.width, view.height);
  }

  /** Shows a dot if its centre can be seen. */
  dot(point, radius, color) {
    const local = this.view.local(point);
    const [x, y] = this.view.project(local);
    if (local[2] < this.view.near || !this.#sees(x, y, local[2])) return;
    const reach = Math.max(radius * this.density, 0.6) + 0.5;
    for (let row = Math.floor(y - reach); row < y + reach; row++) {
      for (let column = Math.floor(x - reach); column < x + reach; column++) {
        const cover = reach - Math.sqrt((column + 0.5 - x) ** 2 + (row + 0.5 - y) ** 2);
        if (cover > 0) this.#blend(column, row, color, Math.min(cover, 1));
      }
    }
  }

  line(from, to, thickness, color) {
    this.#stroke(this.view.local(from), this.view.local(to), thickness, color);
  }

  box(bounds, color) {
    const points = corners(bounds).map(corner => this.view.local(corner));
    points.forEach((point, i) => {
      for (const bit of [1, 2, 4]) if (i & bit) this.#stroke(points[i - bit], point, 0.7, color);
    });
  }

  #stroke(from, to, thickness, color) {
    const { width, height, near } = this.view;
    const ends = clipped([from, to], 2, near, Infinity)?.map(end => this.view.project(end));
    const across = ends && clipped(ends, 0, 0, width);
    const [start, end] = (across && clipped(across, 1, 0, height)) ?? [];
    if (!start) return;
    const [dx, dy, dz] = subtract(end, start), steep = Math.abs(dy) > Math.abs(dx);
    const steps = Math.ceil(Math.max(Math.abs(dx), Math.abs(dy)));
    const reach = Math.max(thickness * this.density, 1) / 2 + 0.5;
    for (let i = 0; i < steps; i++) {
      const t = (i + 0.5) / steps, x = start[0] + t * dx, y = start[1] + t * dy;
      const opacity = this.#sees(x, y, 1 / (start[2] + t * dz)) ? 1 : HIDDEN_OPACITY;
      const side = (steep ? x : y) - 0.5;
      for (let k = Math.ceil(side - reach); k < side + reach; k++) {
        const cover = opacity * Math.min(reach - Math.abs(side - k), 1);
        this.#blend(steep ? k : Math.floor(x), steep ? Math.floor(y) : k, color, cover);
      }
    }
  }

  // A point on a slanted surface lies between the depths of the four pixel centres around it.
  #sees(x, y, depth) {
    const { width, height, focal } = this.view;
    if (!(x >= 0 && x < width && y >= 0 && y < height)) return false;
    const left = Math.max(Math.floor(x - 0.5), 0), right = Math.min(left + 1, width - 1);
    const top = Math.max(Math.floor(y - 0.5), 0), bottom = Math.min(top + 1, height - 1);
    const farthest = Math.max(this.depths[top * width + left], this.depths[top * width + right],
      this.depths[bottom * width + left], this.depths[bottom * width + right]);
    return depth * (1 - 1 / focal) <= farthest;
  }

  #blend(column, row, color, opacity) {
    const { data, width, height } = this.image;
    if (column < 0 || column >= width || row < 0 || row >= height || opacity <= 0) return;
    const at = 4 * (row * width + column);
    const under = data[at + 3] / 255 * (1 - opacity), total = opacity + under;
    for (let k = 0; k < 3; k++) data[at + k] = (color[k] * opacity + data[at + k] * under) / total;
    data[at + 3] = 255 * total;
  }
}

/** The part of a segment whose coordinate `axis` is from `low` to `high`, or null. */
function clipped([a, b], axis, low, high) {
  if (Math.max(a[axis], b[axis]) < low || Math.min(a[axis], b[axis]) > high) return null;
  return [a, b].map(end => {
    const inside = Math.min(Math.max(end[axis], low), high);
    return inside === end[axis] ? end
      : step(a, subtract(b, a), (inside - a[axis]) / (b[axis] - a[axis]));
  });
}
