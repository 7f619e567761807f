// Turns the hits of a camera's rays into lit pixels.
import { dot, step, unit } from './vector.js';

const CLAY = [0.62, 0.6, 0.56];

/** The fields that `shade` reads, in order. Each of their numbers takes four bytes. */
export const fieldsFor = ({ smooth, occlusion, colored }) => [
  'depth', smooth ? 'smooth_normal' : 'normal',
  ...occlusion ? ['vertices', 'barycentric'] : [], ...colored ? ['albedo'] : [],
];

/** Paints the raw `records` of a /raycast reply, a pixel each, and keeps their depths. */
export function shade(records, view, { occlusion, colored }) {
  const count = view.width * view.height;
  const reals = new Float32Array(records), integers = new Int32Array(records);
  const stride = reals.length / count, colorAt = occlusion ? 10 : 4;
  const pixels = new Uint8ClampedArray(4 * count), depths = new Float32Array(count);
  const lamp = unit(step(step(view.above, view.right, -0.9), view.ahead, -0.45));
  const normal = [0, 0, 0], ray = [0, 0, 0];

  for (let i = 0, at = 0; i < count; i++, at += stride) {
    depths[i] = Number.isNaN(reals[at]) ? Infinity : reals[at];
    if (depths[i] === Infinity) continue;
    const x = (i % view.width - view.width / 2) / view.focal;
    const y = (view.height / 2 - i / view.width) / view.focal;
    for (let k = 0; k < 3; k++) {
      normal[k] = reals[at + 1 + k];
      ray[k] = view.ahead[k] + x * view.right[k] + y * view.above[k];
    }
    // Back faces are lit like front ones, since many files wind their triangles carelessly.
    const facing = -dot(normal, ray), side = facing < 0 ? -1 : 1;
    const direct = Math.max(side * dot(normal, lamp), 0);
    let sun = 1.05 * direct * direct, sky = 0.09 + 0.2 * side * facing;
    if (occlusion) {
      let open = 1;
      for (let k = 0; k < 3; k++) open -= reals[at + 7 + k] * occlusion[integers[at + 4 + k]];
      const exposure = open * open * open;
      sun *= 0.85 * open;
      sky = (0.4 + sky) * exposure + 0.01;
    }
    for (let k = 0; k < 3; k++) {
      const albedo = colored ? reals[at + colorAt + k] ** 2 : CLAY[k];
      // A warm sun and a cool sky; the root stands in for the display's gamma.
      pixels[4 * i + k] = 255 * Math.sqrt(albedo * (sun * (1 - 0.06 * k) + sky * (0.8 + 0.17 * k)));
    }
    pixels[4 * i + 3] = 255;
  }
  return { view, pixels, depths };
}
