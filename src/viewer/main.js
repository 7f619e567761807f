// Joins the parts of the viewer.
import { axisNearest } from './camera.js';
import { attachControls } from './controls.js';
import { attachLibrary, titleOf } from './library.js';
import { element, rounded, shortId, showFacts } from './page.js';
import { Stage } from './stage.js';
import { OcclusionTool, OctreeTool, RayTool, ScatterTool } from './tools.js';
import { subtract } from './vector.js';

const stage = new Stage(element('canvas'));
const ray = new RayTool(stage), scatter = new ScatterTool(stage);
const tools = [ray, scatter, new OcclusionTool(stage), new OctreeTool(stage)];

const resetView = () => stage.resetView(element('up').value);

function describe(subject) {
  const { triangles, instances, closed, bounds, warnings = [] } = subject;
  document.title = `${titleOf(subject)} · octray`;
  element('name').textContent = titleOf(subject);
  element('warnings').textContent = warnings.join('\n');
  showFacts(element('summary'), {
    ID: shortId(subject),
    Instances: instances?.toLocaleString('en'),
    Triangles: triangles?.toLocaleString('en').concat(closed ? ', closed' : ''),
    Size: subtract(bounds.max, bounds.min).map(side => rounded(side, 3)).join(' × '),
  });
}

attachLibrary(subject => {
  // STL comes from CAD programs and slicers, where z is up.
  const usual = subject.format === 'stl' ? 'Z' : 'Y';
  element('up').value = subject.up ? axisNearest(subject.up) : usual;
  element('welcome').hidden = true;
  element('panel').hidden = false;
  describe(subject);
  stage.show(subject, element('up').value);
  for (const tool of tools) tool.reset();
});

attachControls(element('canvas'), stage, {
  pick: (x, y) => ray.cast(stage.rayAt(x, y)),
  reset: resetView,
});

element('reset').onclick = resetView;
element('smooth').onchange = ({ target }) => stage.restyle({ smooth: target.checked });
element('up').onchange = () => {
  resetView();
  scatter.update();
};
