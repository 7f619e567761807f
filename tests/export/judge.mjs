// Reads the path of a GLB from each line, and answers with a line of JSON.
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import validator from "gltf-validator";
import { Box3 } from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

// Node decodes no pictures. The validator reads their headers, and the tests their pixels.
globalThis.self = globalThis;
globalThis.createImageBitmap = async () => ({ width: 1, height: 1 });
globalThis.ProgressEvent ??= class extends Event {};

async function drawn(bytes) {
  const { scene } = await new GLTFLoader().parseAsync(bytes.buffer, "");
  let triangles = 0;
  scene.traverse((object) => {
    if (object.isMesh)
      triangles += (object.geometry.index.count / 3) * (object.isInstancedMesh ? object.count : 1);
  });
  const { min, max } = new Box3().setFromObject(scene, true);
  return { triangles, min: min.toArray(), max: max.toArray() };
}

for await (const path of createInterface({ input: process.stdin })) {
  const verdict = { errors: [], warnings: [], three: null };
  console.error = (...words) => verdict.errors.push(words.join(" "));
  try {
    const bytes = new Uint8Array(readFileSync(path));
    const { issues } = await validator.validateBytes(bytes, { maxIssues: 0 });
    for (const { severity, code, pointer, message } of issues.messages)
      [verdict.errors, verdict.warnings][severity]?.push(`${code} at ${pointer}: ${message}`);
    verdict.three = await drawn(bytes);
  } catch (error) {
    verdict.errors.push(String(error.stack ?? error));
  }
  console.log(JSON.stringify(verdict));
}
