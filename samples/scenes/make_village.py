"""Builds the village in Blender, and writes village.glb and village.expected.json beside this file.

It needs Python 3.11 and `pip install bpy==5.0.1`.
"""
import json
import math
from pathlib import Path

import bpy
from mathutils import Matrix

SPEED = "RotationSpeedAuthoring"
TO_GLTF = Matrix.Rotation(-math.pi / 2, 4, "X")


def shape(name):
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata([(0, 0, 0), (1, 0, 0), (0, 0, 1)], [], [(0, 1, 2)])
    return mesh


def place(collection, name, data, location, parent=None, yaw=0, scale=(1, 1, 1)):
    if isinstance(data, bpy.types.Collection):
        thing = bpy.data.objects.new(name, None)
        thing.instance_type = "COLLECTION"
        thing.instance_collection = data
    else:
        thing = bpy.data.objects.new(name, data)
    collection.objects.link(thing)
    thing.parent = parent
    thing.location = location
    thing.rotation_euler.z = math.radians(yaw)
    thing.scale = scale
    return thing


def shown():
    """Each object as Blender evaluates it: its original, the way to its copy, and its glTF matrix."""
    bpy.context.view_layer.update()
    for copy in bpy.context.evaluated_depsgraph_get().object_instances:
        thing, way = copy.object.original, []
        if copy.is_instance:
            steps = [step for step in copy.persistent_id if step < 2**31 - 1]
            way = [copy.parent.name] + steps[:0:-1]
        # The exporter leaves a light's own axes as they are.
        matrix = TO_GLTF @ copy.matrix_world
        yield thing, way, matrix if thing.type == "LIGHT" else matrix @ TO_GLTF.inverted()


def rounded(numbers):
    return [round(number, 4) + 0.0 for number in numbers]


def matrices():
    # Linked duplicates lose their names in the export, and go by that of their mesh.
    return [
        {
            "name": thing.data.name if thing.type == "MESH" else thing.name,
            "world": rounded(number for column in matrix.col for number in column),
        }
        for thing, _, matrix in shown()
    ]


def pointers():
    """From each `Target` to the copy in the innermost instance around it that has one of its own."""
    copies, ends = list(shown()), []
    for thing, way, matrix in copies:
        if "Target" in thing:
            around = [(len(w), m) for t, w, m in copies if t == thing["Target"] and w == way[: len(w)]]
            inside = [(len(w), m) for t, w, m in copies if t == thing["Target"] and way == w[: len(way)]]
            _, target = inside[0] if way and len(inside) == 1 else max(around, key=lambda found: found[0])
            ends.append([rounded(matrix.translation), rounded(target.translation)])
    return ends


def village():
    scene = bpy.context.scene
    level = scene.collection
    mayor = place(level, "Mayor", shape("Mayor"), (0, -5, 0))

    # The mill stands in the scene itself, is instanced there, and is instanced within the farm.
    mill = bpy.data.collections.new("Mill")
    level.children.link(mill)
    tower = place(mill, "Tower", shape("Tower"), (1, 1, 0))
    hub = place(mill, "Hub", None, (0, -1, 4), tower)
    hub[SPEED] = {"degrees_per_second": 70}
    sail = shape("Sail")
    for quarter in range(3):
        place(mill, "Sail", sail, (1, quarter, 0), hub, yaw=120 * quarter)
    miller = place(mill, "Miller", None, (3, 0, 0))
    miller["Target"], hub["Target"], tower["Target"], mayor["Target"] = hub, tower, mayor, miller

    farm = bpy.data.collections.new("Farm")
    place(farm, "FarmMill", mill, (4, 0, 0), yaw=90)
    place(farm, "Farmer", None, (0, 2, 0))["Target"] = miller
    place(level, "HillMill", mill, (-9, 0, 3), scale=(2, 2, 2))
    place(level, "NorthFarm", farm, (0, 20, 0), yaw=15)[SPEED] = {"degrees_per_second": -20}
    place(level, "SouthFarm", farm, (0, -20, 0), scale=(-1, 1, 1))

    orchard = place(level, "Orchard", None, (12, 0, 0), yaw=40, scale=(1, 3, 1))
    tree, vane = shape("Tree"), shape("Vane")
    vane.materials.append(bpy.data.materials.new("Brass"))
    vane.materials[0][SPEED] = {"degrees_per_second": 200}
    for row in range(2):
        place(level, "Tree", tree, (row, 1, 0), orchard, yaw=33 * row, scale=(1, 1, 2 - 3 * row))
        place(level, "Vane", vane, (row, -1, 2), orchard)
    lamp = bpy.data.lights.new("Lamp", "SPOT")
    lamp[SPEED] = {"degrees_per_second": 45}
    place(level, "Beacon", lamp, (0, 0, 9), yaw=10)
    scene[SPEED] = {"degrees_per_second": 5}

    path = Path(__file__).with_name("village.glb")
    bpy.ops.export_scene.gltf(
        filepath=str(path), export_extras=True, export_gpu_instances=True, export_lights=True, export_normals=False
    )
    expected = {"pointers": pointers(), "at_rest": matrices()}
    for thing in bpy.data.objects:
        owners = [thing, thing.data, thing.active_material]
        speeds = [owner[SPEED]["degrees_per_second"] for owner in owners if owner and SPEED in owner]
        if speeds:
            turn = math.radians(speeds[0]) * 45 / 60
            thing.rotation_euler.rotate_axis("Y" if thing.type == "LIGHT" else "Z", turn)
    expected["after_45_frames"] = matrices()
    lists = [f'"{key}": [\n' + ",\n".join(map(json.dumps, rows)) + "\n]" for key, rows in expected.items()]
    path.with_suffix(".expected.json").write_text("{" + ", ".join(lists) + "}\n")


if __name__ == "__main__":
    bpy.ops.wm.read_factory_settings(use_empty=True)
    village()
