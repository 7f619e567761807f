// The manual's calls, through types that are generated from the document. It is only compiled.
import createClient from "openapi-fetch";
import type { paths } from "./octray.js";

const client = createClient<paths>({ baseUrl: "http://127.0.0.1:8080" });

const { data: mesh, error } = await client.POST("/meshes", {
  body: { vertices: [[0, 0, 0], [1, 0, 0], [0, 1, 0]] },
});
if (!mesh) throw new Error(error.detail);
const low: number = mesh.bounds.min[0];
const params = { query: { mesh: mesh.id } };

const { data } = await client.POST("/raycast", {
  params,
  body: { rays: [{ origin: [low, 0, 1], direction: [0, 0, -1] }] },
});
const distance: number | undefined = data?.hits[0].distance;

const trees = await client.POST("/scatter", {
  params,
  body: { count: 3, slope: { max: 30 }, orient: { yaw: [0, 360] } },
});
const shade = await client.POST("/occlusion", { params, body: { points: trees.data?.points } });
const occlusion: number | null | undefined = shade.data?.points[0].occlusion;

const near = await client.POST("/nearest", { params, body: { points: [[0, 0, 1]] } });
const inside: boolean | undefined = near.data?.points[0].inside;

// @ts-expect-error: a wrong value must not compile
await client.POST("/raycast", { params, body: { mode: "nearest" } });
// @ts-expect-error: nor a field that rows lack
data?.hits[0].distanse;
