// The side panel's queries: a ray, a scatter, baked occlusion and the octree's boxes.
import { act, counted, element, rounded, roundedAt, shortId, showFacts } from './page.js';
import { perform, send, showCurl } from './service.js';
import { step } from './vector.js';

const ORANGE = [255, 140, 40], GREEN = [25, 150, 70], BLUE = [70, 180, 255];
const WHITE = [255, 255, 255], PALE_GREEN = [190, 255, 190];

/** One kind of query, of which only the latest counts. */
class Tool {
  #request;

  constructor(stage) {
    this.stage = stage;
  }

  /** The key and ID that name what is shown. */
  get subject() {
    return { [this.stage.subject.kind]: shortId(this.stage.subject) };
  }

  cancel() {
    this.#request?.abort();
  }

  start(label, work) {
    this.cancel();
    const { signal } = this.#request = new AbortController();
    return act(label, () => work(signal));
  }
}

export class RayTool extends Tool {
  reset() {
    this.cancel();
    this.#report({}, 'Click the mesh to cast a ray.');
  }

  cast({ origin, direction }) {
    const { size } = this.stage.orbit;
    const ray = { origin: roundedAt(size, origin, 7), direction: roundedAt(1, direction, 6) };
    return this.start('Casting a ray', async signal => {
      const { hits: [hit] } = await perform('raycast', { ...this.subject, rays: [ray] }, signal);
      this.stage.overlay('ray', hit.hit ? picture => {
        picture.line(ray.origin, hit.point, 2, ORANGE);
        picture.line(hit.point, step(hit.point, hit.normal, size / 12), 1.5, WHITE);
        picture.dot(hit.point, 6, WHITE);
        picture.dot(hit.point, 4.5, ORANGE);
      } : null);
      if (!hit.hit) return this.#report({}, 'The ray missed.');
      this.#report({
        Distance: rounded(hit.distance, 5),
        Point: roundedAt(size, hit.point, 5).join(', '),
        Normal: roundedAt(1, hit.normal, 3).join(', '),
        Triangle: hit.triangle,
        Instance: hit.instance,
      }, '');
    });
  }

  #report(facts, note) {
    showFacts(element('hit'), facts);
    element('hit-note').textContent = note;
  }
}

/** A form with a switch. A subclass reads its `settings`, can `run` them, and can `clear` up. */
class FormTool extends Tool {
  constructor(stage, id, label) {
    super(stage);
    const form = element(id);
    Object.assign(this, { form, label, inputs: form.elements });
    form.onsubmit = event => event.preventDefault();
    form.oninput = () => this.#describe();
    form.onchange = ({ target }) => {
      if (target !== this.inputs.shown) this.inputs.shown.checked = true;
      this.update();
    };
  }

  reset() {
    this.inputs.shown.checked = false;
    this.update();
  }

  update() {
    this.#describe();
    if (!this.inputs.shown.checked) return this.#withdraw();
    if (!this.form.reportValidity()) return;
    this.start(this.label, async signal => {
      try {
        this.inputs.result.value = await this.run(this.settings(), signal);
      } catch (error) {
        if (!signal.aborted) this.reset();
        throw error;
      }
    });
  }

  #withdraw() {
    this.cancel();
    this.clear();
    this.inputs.result.value = '';
  }

  #describe() {
    for (const [name, value] of Object.entries(this.settings())) {
      const output = this.inputs[`${name}Text`];
      if (!output) continue;
      output.value = this.inputs[name].ariaValueText = name === 'slope' ? `${value}°` : value;
    }
  }
}

export class ScatterTool extends FormTool {
  constructor(stage) {
    super(stage, 'scatter', 'Scattering');
  }

  settings() {
    const { count, spacing, slope, even, seed } = this.inputs;
    // An even scatter chooses its own spacing.
    spacing.disabled = even.checked;
    return {
      count: rounded(10 ** count.value, 2),
      spacing: even.checked ? 0 : rounded(spacing.value * this.stage.orbit.size, 2),
      slope: slope.valueAsNumber,
      even: even.checked,
      seed: seed.valueAsNumber,
    };
  }

  async run({ count, spacing, slope, even, seed }, signal) {
    const { points, warnings } = await perform('scatter', {
      ...this.subject, count, seed,
      ...even && { distribution: 'even' },
      ...spacing > 0 && { min_distance: spacing },
      ...slope < 180 && { slope: { max: slope }, up: this.stage.orbit.up },
      fields: ['point'],
    }, signal);
    const radius = Math.min(Math.max(110 / Math.sqrt(points.length), 0.7), 3.5);
    this.stage.overlay('scatter', picture => {
      for (const { point } of points) {
        if (radius > 2) picture.dot(point, radius + 0.7, PALE_GREEN);
        picture.dot(point, radius, GREEN);
      }
    });
    return [counted(points.length, 'point'), ...warnings].join('; ');
  }

  clear() {
    this.stage.overlay('scatter', null);
  }
}

export class OcclusionTool extends FormTool {
  constructor(stage) {
    super(stage, 'occlusion', 'Baking occlusion');
  }

  reset() {
    this.form.hidden = this.stage.subject.kind !== 'mesh';
    super.reset();
  }

  settings() {
    const { samples, reach } = this.inputs;
    return { samples: 2 ** samples.value, reach: rounded(reach.value * this.stage.orbit.size, 2) };
  }

  async run({ samples, reach }, signal) {
    const request = format =>
      JSON.stringify({ ...this.subject, samples, max_distance: reach, format });
    showCurl('occlusion', '-d', request('ply'), '-o', 'baked.ply');
    const occlusion = new Float32Array(await send('occlusion', { body: request('raw'), signal }));
    this.stage.restyle({ occlusion });
    const mean = occlusion.reduce((sum, value) => sum + value, 0) / occlusion.length;
    return `${counted(occlusion.length, 'vertex', 'vertices')}, ${mean.toFixed(2)} on average`;
  }

  clear() {
    this.stage.restyle({ occlusion: null });
  }
}

export class OctreeTool extends FormTool {
  constructor(stage) {
    super(stage, 'octree', 'Fetching the octree');
  }

  reset() {
    this.form.hidden = this.stage.subject.kind !== 'mesh';
    if (!this.form.hidden) this.inputs.depth.max = this.stage.subject.octree.depth;
    super.reset();
  }

  settings() {
    return { depth: this.inputs.depth.valueAsNumber };
  }

  async run({ depth }, signal) {
    const path = `meshes/${this.subject.mesh}/octree?depth=${depth}`;
    const { boxes } = await perform(path, undefined, signal);
    this.stage.overlay('octree', picture => boxes.forEach(box => picture.box(box, BLUE)));
    return counted(boxes.length, 'box', 'boxes');
  }

  clear() {
    this.stage.overlay('octree', null);
  }
}
