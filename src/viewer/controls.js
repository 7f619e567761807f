// Moves the camera by mouse, touch and keyboard.

const CLICK_SLACK = 4; // CSS pixels that a click may wander
const KEY_DRAG = 0.04, KEY_ZOOM = 1.2;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** `pick(x, y)` is called for a click, and `reset()` for the Home key. */
export function attachControls(canvas, stage, { pick, reset }) {
  const pointers = new Map();
  let travel = 0;

  const drag = (x, y, panning) => {
    if (panning) stage.orbit.pan(x, y);
    else stage.orbit.turn(x, y);
    stage.refresh();
  };
  const zoom = factor => {
    stage.orbit.zoom(factor);
    stage.refresh();
  };
  const gap = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);

  canvas.onpointerdown = event => {
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, event);
    travel = pointers.size === 1 && event.button === 0 ? 0 : Infinity;
  };

  canvas.onpointermove = event => {
    const last = pointers.get(event.pointerId);
    if (!last) return;
    pointers.set(event.pointerId, event);
    travel += gap(event, last);
    if (travel <= CLICK_SLACK) return;
    const other = [...pointers.values()].find(pointer => pointer !== event);
    if (other) zoom(gap(event, other) / gap(last, other) || 1);
    const height = canvas.clientHeight * pointers.size;
    drag((event.clientX - last.clientX) / height, (event.clientY - last.clientY) / height,
      other || event.shiftKey || event.buttons > 1);
  };

  canvas.onpointerup = event => {
    const clicked = pointers.delete(event.pointerId) && travel <= CLICK_SLACK;
    if (clicked) pick(event.offsetX, event.offsetY);
  };
  canvas.onpointercancel = event => pointers.delete(event.pointerId);
  canvas.oncontextmenu = event => event.preventDefault();

  canvas.addEventListener('wheel', event => {
    event.preventDefault();
    const rate = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 0.0015 : 0.05;
    zoom(Math.exp(-event.deltaY * rate));
  }, { passive: false });

  const keys = {
    '+': () => zoom(KEY_ZOOM),
    '=': () => zoom(KEY_ZOOM),
    '-': () => zoom(1 / KEY_ZOOM),
    Enter: () => pick(canvas.clientWidth / 2, canvas.clientHeight / 2),
    Home: reset,
  };
  for (const [key, [x, y]] of Object.entries(ARROWS)) {
    keys[key] = event => drag(x * KEY_DRAG, y * KEY_DRAG, event.shiftKey);
  }
  canvas.onkeydown = event => {
    if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys[event.key](event);
  };
}
