#!/usr/bin/python3
"""Makes a coloured point cloud of two NumPy arrays, and finds the nearest obstacle ahead.

Usage: tools/env examples/point_cloud.py RIG OUT.ply LEFT.png RIGHT.png
"""

import sys

import cv2
import numpy as np
from arrays import Gst, array_of, pull_sample, push_array, read_picture

PIPELINE = """
    stereossd name=s view=depth method=sgm auto-range=true
        lr-check=true uniqueness=5 speckle-size=200
    appsrc name=left format=time ! s.left
    appsrc name=right format=time ! s.right
    s.src ! video/x-raw,format=GRAY16_LE ! gpureduce name=ahead ignore=0 ! appsink name=depth
    s.picture ! video/x-raw,format=RGBA ! appsink name=picture
"""


def main(rig: str, output: str, left: str, right: str) -> None:
    frames = {"left": read_picture(left), "right": read_picture(right)}
    height, width = frames["left"].shape[:2]
    pipeline = Gst.parse_launch(PIPELINE)
    stereo = pipeline.get_by_name("s")
    stereo.set_property("rig", rig)
    middle = Gst.ValueArray([width // 4, height // 4, width // 2, height // 2])
    pipeline.get_by_name("ahead").set_property("region", middle)
    pipeline.set_state(Gst.State.PLAYING)
    try:
        for name, frame in frames.items():
            push_array(pipeline.get_by_name(name), frame, frame=0)
        sample = pull_sample(pipeline, "depth")
        colours = array_of(pull_sample(pipeline, "picture"))[..., :3]
        info = stereo.get_property("camera-info")
    finally:
        pipeline.set_state(Gst.State.NULL)

    buffer = sample.get_buffer()
    found = buffer.get_custom_meta("GpuReduceMeta").get_structure()
    if found["count"] > 0:
        print(f"The nearest obstacle is {found['min'][0] / 1000:.2f} m ahead.")
    else:
        print("Nothing ahead has a depth.")

    fx, baseline = info["fx"], info["baseline"]
    q = [[1, 0, 0, -info["cx"]], [0, 1, 0, -info["cy"]], [0, 0, 0, fx], [0, 0, 1 / baseline, 0]]
    depth = array_of(sample)[..., 0] / 1000
    valid = depth > 0
    disparity = fx * baseline / np.where(valid, depth, 1)
    cloud = np.empty(valid.sum(), [("point", "<f4", 3), ("colour", "u1", 3)])
    cloud["point"] = cv2.reprojectImageTo3D(disparity.astype(np.float32), np.array(q))[valid]
    cloud["colour"] = colours[valid]
    header = ["ply", "format binary_little_endian 1.0", f"element vertex {len(cloud)}"]
    header += [f"property float {axis}" for axis in "xyz"]
    header += [f"property uchar {colour}" for colour in ("red", "green", "blue")]
    with open(output, "wb") as file:
        file.write("\n".join([*header, "end_header\n"]).encode() + cloud.tobytes())


if __name__ == "__main__":
    if len(sys.argv) != 5:
        sys.exit(__doc__)
    main(*sys.argv[1:])
