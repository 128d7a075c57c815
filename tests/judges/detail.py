#!/usr/bin/python3
"""Compares the fine detail and the aliasing of the real rigs' panoramas with those of Hugin's nona.

usage: detail.py DATA/rigs

The ideal is drawn at twice the rig's size with a sinc filter, which favours neither side's cubic.
It is shrunk to each size with no loss below the new Nyquist frequency. Detail is the share of the
ideal's high frequencies that a picture has, and aliasing is the rest of its own.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np

# The cameras, the panorama's size, and the columns that are away from the seams.
RIGS = {
    "football2": (["cam0.png", "cam1.png"], (2048, 1024), [(0, 0.38), (0.62, 1)]),
    "ipcam2-office": (["cam0.jpg", "cam1.jpg"], (2048, 960), [(0, 0.38), (0.62, 1)]),
    "theta-s-park": (["dual.jpg"], (2048, 1024), [(0.33, 0.67)]),
}
# nona's numbers for its interpolators. The first is its default.
CUBIC, SINC_256 = 0, 3


def by_nona(folder, width, height, scratch, interpolator=CUBIC):
    script = re.sub(r"(?m)^m .*", f"m i{interpolator}", (folder / "rig.pto").read_text())
    script = re.sub(r'(?m)^(p f2) w\d+ h\d+(.*) n".*"', rf'\1 w{width} h{height}\2 n"PNG"', script)
    script = re.sub(r' n"([^"]*\.(jpg|png))"', lambda name: f' n"{folder / name[1]}"', script)
    (scratch / "rig.pto").write_text(script)
    options = ["-m", "PNG", "--seam", "hard", "--ignore-exposure", "-o", scratch / "nona"]
    subprocess.run(["nona", *options, scratch / "rig.pto"], check=True, capture_output=True)
    return cv2.imread(str(scratch / "nona.png"), cv2.IMREAD_UNCHANGED)


def by_seamline(folder, cameras, width, height, scratch):
    inputs = ["--rig", folder / "rig.pto", *(folder / camera for camera in cameras)]
    options = ["--size", f"{width}x{height}", "--set", "exposure=off", "-o", scratch / "ours.png"]
    subprocess.run(["seamline", "stitch", "-q", *inputs, *options], check=True)
    return cv2.imread(str(scratch / "ours.png"))


def luma(picture):
    return picture[..., :3].astype(np.float32) @ np.float32([0.114, 0.587, 0.299])


def shrunk(picture, scale):
    height, width = picture.shape
    frequencies = np.fft.fftfreq(height)[:, None] + np.fft.fftfreq(width)
    centred = np.fft.fft2(picture) * np.exp(1j * np.pi * frequencies * (1 / scale - 1))
    top, left = round(height * (1 - scale) / 2), round(width * (1 - scale) / 2)
    kept = np.fft.fftshift(centred)[top : height - top, left : width - left]
    return np.fft.ifft2(np.fft.ifftshift(kept)).real.astype(np.float32) * scale**2


def detail_and_aliasing(picture, ideal, counted):
    own, wanted = ((each - cv2.GaussianBlur(each, (0, 0), 1))[counted] for each in (picture, ideal))
    share = own @ wanted / (wanted @ wanted)
    return share, (own - share * wanted).std()


def compare(folder, scratch):
    cameras, size, columns = RIGS[folder.name]
    full = luma(by_nona(folder, 2 * size[0], 2 * size[1], scratch, SINC_256))
    for scale in (1, 0.75, 0.5, 0.375, 0.25):
        width, height = (round(side * scale) for side in size)
        theirs = by_nona(folder, width, height, scratch)
        ours = by_seamline(folder, cameras, width, height, scratch)
        counted = np.zeros((height, width), bool)
        for first, end in columns:
            counted[height // 5 : -height // 5, round(first * width) : round(end * width)] = True
        counted &= cv2.erode(theirs[..., 3], np.ones((21, 21), np.uint8)) > 0
        ideal = shrunk(full, scale / 2)
        a, b = (detail_and_aliasing(luma(each), ideal, counted) for each in (ours, theirs))
        print(
            f"{folder.name} at {width}x{height}: detail {a[0]:.3f}, Hugin's {b[0]:.3f};"
            f" aliasing {a[1]:.2f} levels, Hugin's {b[1]:.2f}"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        for name in RIGS:
            compare(Path(sys.argv[1]).resolve() / name, Path(temporary))
