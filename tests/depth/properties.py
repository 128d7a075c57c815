"""Sets and reads the elements' arrays as docs/python.md does. Takes a rig and its two pictures."""

import sys

import gi

gi.require_version("Gst", "1.0")
from gi.repository import Gst  # noqa: E402

Gst.init(None)
pipeline = Gst.parse_launch("stitchsrc name=source ! gpureduce name=reduce ! fakesink")
source = pipeline.get_by_name("source")
source.props.rig = sys.argv[1]
source.props.uris = Gst.ValueArray(sys.argv[2:])
assert list(source.props.uris) == sys.argv[2:]
pipeline.get_by_name("reduce").props.region = Gst.ValueArray([0, 0, 10, 3])
pipeline.set_state(Gst.State.PLAYING)
while True:
    message = pipeline.get_bus().timed_pop_filtered(30 * Gst.SECOND, Gst.MessageType.ELEMENT)
    if message.has_name("gpureduce"):
        break
results = message.get_structure()
stats = source.props.stats
print(results["count"], len(list(results["mean"])), *(each["state"] for each in stats["cameras"]))
pipeline.set_state(Gst.State.NULL)
