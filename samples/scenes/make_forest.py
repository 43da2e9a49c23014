"""Writes a .gltf and a .bin with many GPU instances: python make_forest.py COUNT OUT.gltf

The layout is that of Blender's exporter, which itself takes minutes for 100,000.
"""
import json
import math
import struct
import sys
from pathlib import Path
from urllib.parse import quote

count, path = int(sys.argv[1]), Path(sys.argv[2])
attributes = {
    "TRANSLATION": lambda n: (n % 300, 0, n // 300),
    "ROTATION": lambda n: (0, math.sin(n), 0, math.cos(n)),
    "SCALE": lambda n: (1, 1 + n % 5 / 4, 1),
}
columns = [[pose(n) for n in range(count)] for pose in attributes.values()]
columns.append([(0, 0, 0), (1, 0, 0), (0, 1, 0)])

data, views, accessors = b"", [], []
for index, rows in enumerate(columns):
    width = len(rows[0])
    packed = b"".join(struct.pack(f"<{width}f", *row) for row in rows)
    views.append({"buffer": 0, "byteOffset": len(data), "byteLength": len(packed)})
    accessors.append({"bufferView": index, "componentType": 5126, "count": len(rows), "type": f"VEC{width}"})
    data += packed
accessors[-1].update(min=[0, 0, 0], max=[1, 1, 0])

instancing = {"attributes": {name: index for index, name in enumerate(attributes)}}
buffer = path.with_suffix(".bin")
buffer.write_bytes(data)
path.write_text(json.dumps({
    "asset": {"version": "2.0"},
    "extensionsUsed": ["EXT_mesh_gpu_instancing"],
    "nodes": [{"name": "Forest", "mesh": 0, "extensions": {"EXT_mesh_gpu_instancing": instancing}}],
    "meshes": [{"name": "Tree", "primitives": [{"attributes": {"POSITION": len(attributes)}}]}],
    "accessors": accessors,
    "bufferViews": views,
    "buffers": [{"uri": quote(buffer.name), "byteLength": len(data)}],
}))
