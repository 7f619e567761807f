"""A client for the octray geometry service: numpy arrays in, structured numpy arrays out.

    mesh = octray.Client("http://127.0.0.1:8080").upload("terrain.obj")
    hits = mesh.raycast(origins, directions)
    hits["distance"]
"""
from ._bake import Baked
from ._client import Client, Instance, place
from ._errors import Error, ServerWarning
from ._geometry import Geometry
from ._stored import Image, Mesh, Scene
from ._types import (Box, Camera, Exclude, Grid, Interval, Layer, Lidar, Obstacle, Orient, Poses,
                     Table, Transform, WeightMap, Weights)

__all__ = [
    "Baked", "Box", "Camera", "Client", "Error", "Exclude", "Geometry", "Grid", "Image", "Instance",
    "Interval", "Layer", "Lidar", "Mesh", "Obstacle", "Orient", "Poses", "Scene", "ServerWarning",
    "Table", "Transform", "WeightMap", "Weights", "place",
]
