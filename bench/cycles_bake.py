"""Runs within Blender: bakes an OBJ's occlusion with Cycles for each line of its input.

The arguments after "--" are the OBJ, the texture's side, the samples, the reach and a file for the
texels, as raw float32 from the bottom row up. Each bake prints its seconds.
"""
import array
import sys
import time

import bpy


def main() -> None:
    model, side, samples, reach, output = sys.argv[sys.argv.index("--") + 1:]
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.wm.obj_import(filepath=model)
    scene = bpy.context.scene
    scene.render.engine = "CYCLES"
    scene.cycles.samples, scene.cycles.use_denoising = int(samples), False
    scene.world = bpy.data.worlds.new("world")
    scene.world.light_settings.distance = float(reach)
    image = bpy.data.images.new("baked", int(side), int(side), float_buffer=True, is_data=True)
    material = bpy.data.materials.new("target")
    material.use_nodes = True
    material.node_tree.nodes.active = node = material.node_tree.nodes.new("ShaderNodeTexImage")
    node.image = image
    [target] = scene.objects
    target.data.materials.append(material)
    bpy.context.view_layer.objects.active = target
    for _ in sys.stdin:
        start = time.perf_counter()
        bpy.ops.object.bake(type="AO", margin=8, margin_type="EXTEND")
        seconds = time.perf_counter() - start
        texels = array.array("f", bytes(4 * len(image.pixels)))
        image.pixels.foreach_get(texels)
        with open(output, "wb") as file:
            texels[::4].tofile(file)
        print(f"seconds {seconds}", flush=True)


main()
