"""Simulators, distance fields and sun studies, through the shipped client, against Open3D in
process. Both have all cores. Open3D's rays and points are made before the clock starts."""
from typing import Any, Iterator

import numpy as np
import octray
import open3d
from scipy.spatial.transform import Rotation

import workloads
from harness.shapes import Mesh, torus
from measure import Row, Setup, interleave, speedup
from served import served
from suites.client import MOVING_THINGS, open3d_scene

Tensor = open3d.core.Tensor
Z_UP = Rotation.from_euler("x", -90, degrees=True)  # stands a lidar up in a world with y up


def named(setup: Setup, name: str) -> tuple[str, Mesh]:
    path = next((path for path in setup.meshes if path.stem == name), setup.meshes[0])
    return path.stem, workloads.read_mesh(path)


def upload(client: octray.Client, mesh: Mesh) -> octray.Mesh:
    return client.upload(mesh["vertices"], mesh["triangles"])


def race(label: str, rounds: int, ours: Any, theirs: Any, must: float, aim: float,
         within: float) -> Row:
    """The first run of each checks that all but one in a hundred answers agree."""
    differ = ~np.isclose(np.nan_to_num(ours(), nan=np.inf, posinf=np.inf), theirs(),
                         rtol=0, atol=within)
    assert differ.mean() < 1e-2, f"{label}: {differ.mean():.1%} of the answers differ"
    seconds = interleave(rounds, {"Open3D": theirs, "ours": ours})
    return speedup(label, seconds["ours"], seconds["Open3D"], must, aim)


def lidar(setup: Setup, client: octray.Client) -> Row:
    name, room = named(setup, "apartment")
    start, end = np.array(setup.views.get(name) or workloads.view_from_outside(room["vertices"]))
    count = 4 if setup.quick else 100
    poses = np.tile(np.eye(4), (count, 1, 1))
    headings = Rotation.from_rotvec(np.outer(np.linspace(0, 3, count), [0, 1, 0]))
    poses[:, :3, :3] = (headings * Z_UP).as_matrix()
    poses[:, :3, 3] = np.linspace(start, [end[0], start[1], end[2]], count)
    elevations = np.linspace(15, -25, 64)
    up, turn = np.meshgrid(np.radians(elevations), np.arange(1024) * np.pi / 512, indexing="ij")
    beams = np.stack([np.cos(up) * np.cos(turn), np.cos(up) * np.sin(turn), np.sin(up)], axis=-1)
    rays = np.empty((count, 64, 1024, 6), "f4")
    for pose, own in zip(poses, rays):
        own[..., :3], own[..., 3:] = pose[:3, 3], beams @ pose[:3, :3].T
    mesh, peer = upload(client, room), open3d_scene([(room, 0)])
    return race(f"Ranges of a 64 x 1024 lidar from {count} poses in {name}", setup.rounds,
                lambda: mesh.raycast(lidar={"elevations": elevations, "azimuths": 1024},
                                     poses=poses, fields="distance")["distance"],
                lambda: np.stack([peer.cast_rays(Tensor.from_numpy(own))["t_hit"].numpy()
                                  for own in rays]), 2, 4, 1e-3)


def fitted(mesh: Mesh, size: float) -> Mesh:
    vertices = mesh["vertices"] - mesh["vertices"].mean(axis=0)
    return {**mesh, "vertices": vertices * size / np.ptp(vertices, axis=0).max()}


def depth_frame(setup: Setup, client: octray.Client) -> Row:
    name, room = named(setup, "apartment")
    eye, target = np.array(setup.views.get(name) or workloads.view_from_outside(room["vertices"]))
    reach = float(np.linalg.norm(target - eye))
    forward = (target - eye) / reach
    right = workloads.unit(np.cross(forward, [0, 1, 0]))
    extrinsics = np.eye(4)
    extrinsics[:3, :3] = right, np.cross(forward, right), forward
    extrinsics[:3, 3] = -extrinsics[:3, :3] @ eye
    intrinsics = np.array([[525, 0, 319.5], [0, 525, 239.5], [0, 0, 1]])
    camera: octray.Camera = {"intrinsics": intrinsics, "extrinsics": extrinsics, "width": 640,
                             "height": 480}
    # Open3D's pixel centres are at halves.
    rays = open3d.t.geometry.RaycastingScene.create_rays_pinhole(
        Tensor(intrinsics + [[0, 0, .5], [0, 0, .5], [0, 0, 0]]), Tensor(extrinsics), 640, 480)

    figure = fitted(named(setup, "armadillo")[1], reach / 4)
    # The things are plain, or the peer's rebuild of them would be all that is measured.
    thing = fitted(torus(32, 16), reach / 16)
    middle = (eye + target) / 2
    places = middle + np.random.default_rng(1).uniform(-1, 1, (MOVING_THINGS, 3)) * reach / 5
    bent = (figure["vertices"] + np.sin(figure["vertices"][:, [1, 2, 0]] * 20 / reach) * reach / 50
            + middle).astype("f4")
    scene = client.create_scene([upload(client, room)])
    figure_id, thing_id = upload(client, figure).id, upload(client, thing).id
    moving: list[Any] = [(figure_id, None, bent), *((thing_id, {"position": at}) for at in places)]
    arrays = [((mesh["vertices"] + at).astype("f4"), np.asarray(mesh["triangles"], "u4"))
              for mesh, at in [(room, 0), ({**figure, "vertices": bent}, 0),
                               *((thing, at) for at in places)]]

    def rebuild_and_cast() -> Any:
        peer = open3d.t.geometry.RaycastingScene()
        for vertices, triangles in arrays:
            peer.add_triangles(vertices, triangles)
        return peer.cast_rays(rays)["t_hit"].numpy()

    return race(f"A 640 x 480 depth frame with {MOVING_THINGS} moving things and "
                f"{len(figure['triangles']):,} triangles that deform", 4 * setup.rounds,
                lambda: client.compose(moving, scene=scene).raycast(
                    camera=camera, fields="depth")["depth"], rebuild_and_cast, 3, 6, 1e-3)


def distance_grid(setup: Setup, client: octray.Client, wanted: str) -> Row:
    name, part = named(setup, wanted)
    side = 24 if setup.quick else 128
    low, high = part["vertices"].min(axis=0), part["vertices"].max(axis=0)
    low, high = low - (high - low) / 20, high + (high - low) / 20
    points = Tensor(np.stack(np.meshgrid(*np.linspace(low, high, side).T, indexing="ij"),
                             axis=-1).astype("f4"))
    mesh, peer = upload(client, part), open3d_scene([(part, 0)])
    grid: octray.Grid = {"min": low, "max": high, "shape": [side] * 3}
    # Open3D's sign is the parity of one ray, which means nothing where parts overlap or are open.
    return race(f"A {side}³ signed distance grid on {name}", min(setup.rounds, 3),
                lambda: abs(mesh.nearest(grid=grid, fields="signed_distance")["signed_distance"]),
                lambda: abs(peer.compute_signed_distance(points).numpy()), 4, 10,
                1e-4 * float(np.max(high - low)))


def suns(days: int) -> Any:
    """Twelve a day, evenly from sunrise to sunset, at 48 degrees north."""
    latitude = np.radians(48)
    tilt = np.radians(-23.44) * np.cos(2 * np.pi * (np.arange(days)[:, None] + 10) / days)
    hour = np.arccos(-np.tan(latitude) * np.tan(tilt)) * (np.arange(12) - 5.5) / 6
    noon = np.cos(tilt) * np.cos(hour)
    return np.stack([-np.cos(tilt) * np.sin(hour),
                     np.sin(latitude) * np.sin(tilt) + np.cos(latitude) * noon,
                     np.sin(latitude) * noon - np.cos(latitude) * np.sin(tilt)], -1).reshape(-1, 3)


def sun_study(setup: Setup, client: octray.Client, wanted: str) -> Row:
    name, site = named(setup, wanted)
    mesh, peer = upload(client, site), open3d_scene([(site, 0)])
    spots = mesh.scatter(100 if setup.quick else 2000, slope={"max": 100})
    points, normals, sun = spots["point"], spots["normal"], suns(365)
    # The peer is spared the rays that point behind their surface, as we are.
    facing = normals @ sun.T >= 0
    which, direction = np.nonzero(facing)
    lifted = points + normals * 1e-5 * np.abs(site["vertices"]).max()
    rays = Tensor(np.hstack([lifted.astype("f4")[which], sun.astype("f4")[direction]]))

    def ours() -> Any:
        return mesh.occlusion(points, normals, directions=sun, fields="visible")["visible"]

    def theirs() -> Any:
        visible = np.zeros(facing.shape, bool)
        visible[facing] = ~peer.test_occlusions(rays).numpy()
        return visible

    return race(f"Visibility of {len(sun):,} suns from {len(points):,} points on {name}",
                setup.rounds, ours, theirs, 3, 6, 0)


def run(setup: Setup) -> Iterator[Row]:
    with served() as (_, client):
        yield lidar(setup, client)
        yield depth_frame(setup, client)
        yield distance_grid(setup, client, "armadillo")
        yield distance_grid(setup, client, "engine")
        yield sun_study(setup, client, "apartment")
        yield sun_study(setup, client, "sibenik")
