"""Builds the level of `colony` in Blender, and writes colony.glb beside this file.

It needs Python 3.11 and `pip install bpy==5.0.1`. Positions are in Blender's axes, so Z is up and a model faces -Y.
"""
import json
import math
import random
from pathlib import Path

import bpy
import bmesh  # Importable only after bpy.
from mathutils import Matrix

SIDE = 64
COLOURS = {
    "grass": (0.17, 0.33, 0.11), "soil": (0.16, 0.11, 0.07), "water": (0.05, 0.24, 0.48), "sand": (0.52, 0.46, 0.27),
    "stone": (0.33, 0.33, 0.35), "bark": (0.30, 0.17, 0.07), "needles": (0.04, 0.20, 0.08), "leaves": (0.22, 0.42, 0.08),
    "berry": (0.85, 0.12, 0.45), "timber": (0.72, 0.48, 0.20), "gold": (1.0, 0.8, 0.2),
    # The game tints these with the team's colour.
    "light": (1.0, 1.0, 1.0), "dark": (0.42, 0.42, 0.42),
}


def box(x, y, z):
    return lambda mesh, at: bmesh.ops.create_cube(mesh, size=1, matrix=at @ Matrix.Diagonal((x, y, z, 1)))


def cone(sides, below, above, height):
    return lambda mesh, at: bmesh.ops.create_cone(
        mesh, cap_ends=True, segments=sides, radius1=below, radius2=above, depth=height, matrix=at)


def ball(radius):
    return lambda mesh, at: bmesh.ops.create_icosphere(mesh, subdivisions=1, radius=radius, matrix=at)


def model(name, *parts):
    """Each part is a shape, the place of its middle, its colour, and perhaps a turn about Z in degrees."""
    data, mesh = bpy.data.meshes.new(name), bmesh.new()
    for shape, place, colour, *turn in parts:
        if colour not in data.materials:
            data.materials.append(bpy.data.materials[colour])
        made = shape(mesh, Matrix.Translation(place) @ Matrix.Rotation(math.radians(sum(turn)), 4, "Z"))
        for face in {face for vertex in made["verts"] for face in vertex.link_faces}:
            face.material_index = data.materials.find(colour)
    mesh.to_mesh(data)
    return data


def place(name, data, x=0, y=0, size=1, turn=0, **components):
    thing = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(thing)
    thing.location, thing.scale, thing.rotation_euler.z = (x, y, 0), (size,) * 3, turn
    for component, value in components.items():
        thing[component] = json.dumps(value)
    return thing


def mirrored(*places):
    """The two colonies get the same land, turned by half."""
    return [(sign * x, sign * y, *rest) for x, y, *rest in places for sign in (1, -1)]


bpy.ops.wm.read_factory_settings(use_empty=True)
random.seed(3)
for name, colour in COLOURS.items():
    bpy.data.materials.new(name).node_tree.nodes["Principled BSDF"].inputs["Base Color"].default_value = (*colour, 1)

# Prefabs. The bake takes them out of the scene.
body = [(cone(5, 0.2, 0.1, 0.42), (0, 0, 0.21), "dark"), (ball(0.14), (0, 0, 0.54), "light")]
place("Worker", model("Worker", *body))
place("Soldier", model(
    "Soldier", (cone(4, 0.26, 0.2, 0.55), (0, 0, 0.28), "light", 45), (cone(5, 0.17, 0, 0.36), (0, 0, 0.74), "dark"),
    (box(0.05, 0.05, 1.25), (0.24, -0.12, 0.62), "light"), (box(0.34, 0.05, 0.4), (-0.1, -0.24, 0.34), "dark")))
place("Banner", model("Banner", (box(0.08, 0.08, 2.4), (0, 0, 1.2), "dark"), (box(0.05, 0.9, 0.6), (0, 0.45, 2.05), "light")))
place("Log", model("Log", (box(0.6, 0.15, 0.15), (0, 0, 0.08), "timber")))
place("Berries", model("Berries", (ball(0.17), (0, 0, 0.12), "berry")))
place("Store", model("Store", (box(1.3, 1.3, 0.9), (0, 0, 0.45), "dark"), (cone(4, 1.15, 0, 0.8), (0, 0, 1.3), "light", 45)))
place("Spark", model("Spark", (box(0.13, 0.13, 0.13), (0, 0, 0), "gold")))
corners = [(box(0.3, 0.07, 0.04), (0.45 * math.sin(a), -0.45 * math.cos(a), 0.05), "gold", math.degrees(a))
           for a in (nth * math.pi / 3 for nth in range(6))]
place("Ring", model("Ring", *corners))
place("Sign", model("Sign", *[(box(1.6, 1.6, 6), (x, 0, 9), "light") for x in (-1.6, 1.6)]))
names = ["worker", "soldier", "banner", "log", "berries", "store", "spark", "ring", "sign"]
place("Prefabs", None, PrefabsAuthoring={name: name.capitalize() for name in names})

place("Ground", model("Ground", (box(SIDE, SIDE, 0.2), (0, 0, -0.1), "grass"), (box(SIDE, SIDE, 2), (0, 0, -1.2), "soil")), Static=1)

towers = [part for x in (-1.3, 1.3) for y in (-1.3, 1.3)
          for part in [(cone(6, 0.55, 0.5, 2.4), (x, y, 1.2), "dark"), (cone(6, 0.7, 0, 1), (x, y, 2.9), "light")]]
hall = model("Hall", (box(2.6, 2.6, 1.8), (0, 0, 0.9), "dark"), (cone(4, 1.6, 0, 2.4), (0, 0, 3), "light", 45), *towers)
place("Blue hall", hall, -22, -21, HallAuthoring={"team": "Blue"})
place("Red hall", hall, 22, 21, HallAuthoring={"team": "Red"})

lake = model("Lake", (cone(11, 1.12, 1.12, 0.004), (0, 0, 0.003), "sand"), (cone(11, 1, 1, 0.004), (0, 0, 0.008), "water"))
rock = model("Rock", (cone(5, 1.05, 0.45, 0.9), (0, 0, 0.45), "stone"), (cone(5, 0.6, 0.1, 1.5), (0.25, 0.1, 0.75), "stone", 30))
lakes = mirrored((-9, 9, 4.6), (-14, 13, 3.6), (-5, 5, 2.8), (-9, -24, 3))
rocks = mirrored((-11, -6, 2.2), (-8, -8, 1.5), (-27, 3, 2), (-24, 5, 1.3), (2, -13, 1.8), (-26, 26, 2.6), (-22, 28, 1.6))
for data, places in [(lake, lakes), (rock, rocks)]:
    for x, y, radius in places:
        place(data.name, data, x, y, radius, random.uniform(0, 6), Obstacle={})

tree = model("Tree", (cone(5, 0.16, 0.13, 0.7), (0, 0, 0.35), "bark"), (cone(6, 0.85, 0, 1.4), (0, 0, 1.2), "needles"),
             (cone(6, 0.6, 0, 1.2), (0, 0, 1.95), "needles", 30))
bush = model("Bush", (ball(0.6), (0, 0, 0.4), "leaves"),
             *[(ball(0.14), (0.48 * math.cos(a), 0.48 * math.sin(a), 0.55 + 0.15 * (a % 2)), "berry") for a in range(6)])
taken = lakes + rocks + mirrored((-22, -21, 4))
for data, good, patches in [(tree, "Wood", [(-26, -7, 10), (3, -25, 11), (-19, 20, 9)]),
                            (bush, "Food", [(-15, -27, 6), (-17, -1, 7), (-2, -6, 5), (12, -22, 5)])]:
    for middle_x, middle_y, count in patches:
        while count:
            x, y = random.gauss(middle_x, 2.4), random.gauss(middle_y, 2.4)
            if max(abs(x), abs(y)) < SIDE / 2 - 1.5 and all(math.hypot(x - a, y - b) > r + 1.3 for a, b, r in taken):
                count -= 1
                for x, y in mirrored((x, y)):
                    taken.append((x, y, 0.2))
                    place(data.name, data, x, y, 1, random.uniform(0, 6), Patch={"good": good})

bpy.ops.export_scene.gltf(filepath=str(Path(__file__).with_name("colony.glb")), export_extras=True, export_texcoords=False)
