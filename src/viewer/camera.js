// The camera that circles a mesh, and the projection of one picture taken with it.
import { add, cross, dot, length, scale, step, subtract, unit } from './vector.js';

const FOV = 35;
const HALF_HEIGHT = Math.tan(FOV * Math.PI / 360); // of the view, one unit from the eye
const MARGIN = 1.08;
const STEEPEST = 1.55; // radians; at a right angle the view would be parallel to `up`

// For each up axis: the directions to the right, up, and toward the viewer of a front view.
const AXES = {
  X: [[0, -1, 0], [1, 0, 0], [0, 0, 1]],
  Y: [[1, 0, 0], [0, 1, 0], [0, 0, 1]],
  Z: [[1, 0, 0], [0, 0, 1], [0, -1, 0]],
  '-X': [[0, 1, 0], [-1, 0, 0], [0, 0, 1]],
  '-Y': [[1, 0, 0], [0, -1, 0], [0, 0, -1]],
  '-Z': [[1, 0, 0], [0, 0, -1], [0, 1, 0]],
};

/** The name of the up axis that is nearest to a vector. */
export const axisNearest = vector => Object.keys(AXES)
  .reduce((best, name) => dot(AXES[name][1], vector) > dot(AXES[best][1], vector) ? name : best);

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export const corners = ({ min, max }) =>
  [0, 1, 2, 3, 4, 5, 6, 7].map(i => min.map((low, axis) => i >> axis & 1 ? max[axis] : low));

export class Orbit {
  /** Starts above and beside `bounds`, as near as a picture of that `aspect` allows. */
  constructor(bounds, upAxis, aspect) {
    this.axes = AXES[upAxis];
    this.up = this.axes[1];
    this.size = length(subtract(bounds.max, bounds.min)) || 1;
    this.target = scale(add(bounds.min, bounds.max), 0.5);
    this.yaw = 0.6;
    this.pitch = 0.5;
    const { right, above, ahead } = this.basis();
    this.distance = Math.max(this.size / 2, ...corners(bounds).map(corner => {
      const offset = subtract(corner, this.target);
      const reach = Math.max(Math.abs(dot(offset, right)) / aspect, Math.abs(dot(offset, above)));
      return MARGIN * reach / HALF_HEIGHT - dot(offset, ahead);
    }));
  }

  basis() {
    const [side, up, front] = this.axes;
    const level = step(scale(front, Math.cos(this.yaw)), side, Math.sin(this.yaw));
    const ahead = step(scale(level, -Math.cos(this.pitch)), up, -Math.sin(this.pitch));
    const right = unit(cross(ahead, up));
    return { right, above: cross(right, ahead), ahead };
  }

  /** `x` and `y` are a drag, in heights of the picture; so too for `pan`. */
  turn(x, y) {
    this.yaw -= 4 * x;
    this.pitch = clamp(this.pitch + 4 * y, -STEEPEST, STEEPEST);
  }

  pan(x, y) {
    const { right, above } = this.basis();
    const height = 2 * HALF_HEIGHT * this.distance;
    this.target = step(step(this.target, right, -x * height), above, y * height);
  }

  zoom(factor) {
    this.distance = clamp(this.distance / factor, this.size * 1e-4, this.size * 50);
  }
}

/** Where an orbit stood at one moment, for a picture of `width` by `height` pixels. */
export class View {
  constructor(orbit, width, height) {
    Object.assign(this, orbit.basis(), { width, height });
    this.eye = step(orbit.target, this.ahead, -orbit.distance);
    this.near = orbit.distance * 1e-3;
    this.focal = height / 2 / HALF_HEIGHT;
    const { target, up } = orbit;
    this.camera = { position: this.eye, target, up, fov: FOV, width, height };
  }

  /** A world point as [right, above, depth] from the eye. */
  local(point) {
    const offset = [point[0] - this.eye[0], point[1] - this.eye[1], point[2] - this.eye[2]];
    return [dot(offset, this.right), dot(offset, this.above), dot(offset, this.ahead)];
  }

  /** A local point as [column, row, 1 / depth], all of which are linear along a drawn line. */
  project([right, above, depth]) {
    const pixels = this.focal / depth;
    return [this.width / 2 + right * pixels, this.height / 2 - above * pixels, 1 / depth];
  }

  directionAt(column, row) {
    const level = step(this.ahead, this.right, (column - this.width / 2) / this.focal);
    return unit(step(level, this.above, (this.height / 2 - row) / this.focal));
  }
}
