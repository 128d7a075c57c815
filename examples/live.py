#!/usr/bin/python3
"""Points a virtual camera into a rig of network cameras, publishes the view over SRT or RTMP, and
prints each camera's health."""

import argparse
import re
import signal
import subprocess
import sys
from urllib.parse import unquote

try:
    import gi

    gi.require_version("Gst", "1.0")
    gi.require_version("GstController", "1.0")
    from gi.repository import GLib, Gst, GstController

    ValueArray = Gst.ValueArray
except (AttributeError, ImportError, ValueError):
    sys.exit("This needs GStreamer's Python bindings: install python3-gst-1.0.")

BAD_DESTINATION = "Error: The destination must be like srt://HOST:PORT or rtmp://HOST/APP/KEY"


def parse(description: str) -> Gst.Pipeline:
    """Only for descriptions that hold none of the user's text."""
    return Gst.parse_launch_full(description, None, Gst.ParseFlags.FATAL_ERRORS)


def is_installed(element: str) -> bool:
    return Gst.ElementFactory.find(element) is not None


def video_branch(size: str) -> str:
    """Caps, the best H.264 encoder that works, and its parser. The command says which it is."""
    command = ["seamline", "encoder", "--live", "--bitrate", "6M", "--size", size]
    try:
        return subprocess.check_output(command, text=True).strip()
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"Error: There is no encoder for the stream: {error}")


def audio_branch() -> str:
    for encoder in filter(is_installed, ["avenc_aac", "fdkaacenc", "voaacenc"]):
        return f"s.audio ! queue ! {encoder} ! aacparse ! queue ! mux."
    print("There will be no audio: GStreamer has no AAC encoder.", file=sys.stderr)
    return ""


def muxer_and_sink(uri: str) -> str:
    # A sink that finds no port in its URI would publish to a default of its own.
    parts = Gst.Uri.from_string(uri)
    valid = parts is not None and parts.get_port() <= 65535
    # A muxer announces only the streams that come within its latency, and a server reads no later
    # announcement. With sync=false the sink does not turn that latency into delay.
    mux, sink = f"name=mux latency={2 * Gst.SECOND}", "name=sink sync=false"
    if valid and uri.startswith("srt://") and parts.get_port() != Gst.URI_NO_PORT:
        return f"mpegtsmux alignment=7 {mux} ! srtsink wait-for-connection=false {sink}"
    if valid and uri.startswith(("rtmp://", "rtmps://")):
        return f"flvmux streamable=true {mux} ! rtmp2sink {sink}"
    sys.exit(BAD_DESTINATION)


def without_secrets(text: str, destination: str) -> str:
    """Sinks and servers may quote the destination, any word of which may be a password or a key."""
    words = re.findall(r"[^/?&=:@,#]+", f"{destination}/{unquote(destination)}")
    # A word may hold a shorter one. Hiding a short word inside others would leave nothing to read.
    for word in sorted(words, key=len, reverse=True):
        pattern = re.escape(word) if len(word) >= 4 else rf"(?<!\w){re.escape(word)}(?!\w)"
        text = re.sub(pattern, "***", text)
    return text


class App:
    def __init__(self, rig: str, cameras: list[str], destination: str, size: str) -> None:
        self.destination = destination
        self.loop = GLib.MainLoop()
        self.status = 0

        if not is_installed("stitchsrc"):
            sys.exit("Error: GStreamer does not find Seamline")
        ending = muxer_and_sink(destination)
        self.pipeline = parse(
            f"stitchsrc name=s is-live=true s.src ! {video_branch(size)} ! queue"
            f" ! {ending} {audio_branch()}"
        )
        self.stitch = self.pipeline.get_by_name("stitch")
        self.sink = self.pipeline.get_by_name("sink")

        self.pipeline.get_by_name("s").props.uris = ValueArray(cameras)
        self.stitch.set_properties(rig=rig, projection="rectilinear", fov=70)
        try:
            # SRT's stream IDs often start with "#".
            self.sink.set_uri(destination.replace("#", "%23"))
        except GLib.Error:
            sys.exit(BAD_DESTINATION)

        # The stitcher asks a control source for its value at each frame's own time.
        self.pan = GstController.InterpolationControlSource(mode="cubic-monotonic")
        self.pan.set(0, 0)
        self.turns = 0
        self.plan_pan()
        binding = GstController.DirectControlBinding.new_absolute(self.stitch, "yaw", self.pan)
        self.stitch.add_control_binding(binding)

    def plan_pan(self) -> bool:
        """The view turns round every 10 seconds, 30 degrees from the middle. This keeps the next
        turns planned. An LFOControlSource would need no plan, but swings by at most 1."""
        _, now = self.stitch.query_position(Gst.Format.TIME)
        while (time := (5 + 10 * self.turns) * Gst.SECOND) < now + 30 * Gst.SECOND:
            self.pan.set(time, -30 if self.turns % 2 else 30)
            if self.turns >= 10:
                self.pan.unset(time - 100 * Gst.SECOND)
            self.turns += 1
        return True

    def steer(self, typed: GLib.IOChannel, _condition: GLib.IOCondition) -> bool:
        """A line of "YAW PITCH FOV" ends the panning, and points the view."""
        try:
            line = typed.readline()
        except GLib.Error:
            return False
        try:
            yaw, pitch, fov = map(float, line.split())
            if not (abs(yaw) <= 360 and abs(pitch) <= 90 and 1 <= fov <= 170):
                raise ValueError(line)
        except ValueError:
            if line:
                advice = "Type a yaw (-360 to 360), a pitch (-90 to 90) and a fov (1 to 170)."
                print(advice, file=sys.stderr)
            return bool(line)
        self.stitch.set_control_binding_disabled("yaw", True)
        self.stitch.set_properties(yaw=yaw, pitch=pitch, fov=fov)
        return True

    def print_health(self) -> bool:
        stats = self.stitch.props.stats
        parts = [f"frame {stats.get_value('frames')}, yaw {self.stitch.props.yaw:.0f}"]
        for i, camera in enumerate(stats["cameras"]):
            field = camera.get_value
            parts.append(
                f"camera {i} {field('state')}, skew {field('skew') / 1e6:.0f} ms,"
                f" {field('repeated')} repeated, {field('dropped')} dropped"
            )
        print(" | ".join(parts), flush=True)
        return True

    def take_message(self, _bus: Gst.Bus, message: Gst.Message) -> bool:
        if message.type == Gst.MessageType.LATENCY:
            self.pipeline.recalculate_latency()
        fatal = message.type == Gst.MessageType.ERROR
        if not fatal and message.type != Gst.MessageType.WARNING:
            return True

        error, details = message.parse_error() if fatal else message.parse_warning()
        text = error.message  # stitchsrc keeps the cameras' passwords out of its own.
        if message.src == self.sink:
            text = "\n".join([text, *(details or "").splitlines()[1:]])
            text = f"Cannot publish: {without_secrets(text, self.destination)}"
        print(f"{'Error' if fatal else 'Warning'}: {text}", file=sys.stderr)
        if fatal:
            self.status = 1
            self.loop.quit()
        return True

    def run(self) -> int:
        priority = GLib.PRIORITY_DEFAULT
        for ending in signal.SIGINT, signal.SIGTERM:
            GLib.unix_signal_add(priority, ending, self.loop.quit)
        # In the background, reading the terminal would stop the stream.
        signal.signal(signal.SIGTTIN, signal.SIG_IGN)
        typed = GLib.IOChannel.unix_new(0)
        GLib.io_add_watch(typed, priority, GLib.IOCondition.IN | GLib.IOCondition.HUP, self.steer)
        GLib.timeout_add(1000, self.print_health)
        GLib.timeout_add(1000, self.plan_pan)
        self.pipeline.get_bus().add_watch(priority, self.take_message)
        print("Type YAW PITCH FOV to point the view, such as 20 -5 50. Ctrl-C ends the stream.")
        self.pipeline.set_state(Gst.State.PLAYING)
        self.loop.run()
        self.pipeline.set_state(Gst.State.NULL)
        return self.status


def checked_size(text: str) -> str:
    sides = [int(side) for side in text.split("x")] if re.fullmatch(r"\d+x\d+", text) else [0]
    if not all(16 <= side <= 4096 and side % 2 == 0 for side in sides):
        raise argparse.ArgumentTypeError("takes two even numbers from 16 to 4096, such as 1280x720")
    return text


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=checked_size, default="1920x1080", metavar="WxH")
    parser.add_argument("rig", help="a rig file")
    parser.add_argument("cameras", nargs="+", metavar="camera", help="a URI for each input")
    parser.add_argument("destination", help="srt://... or rtmp://...")
    # argparse would print the arguments that are left over, passwords and all.
    options, left_over = parser.parse_known_args()
    Gst.init(None)
    if left_over or Gst.uri_is_valid(options.rig):
        parser.error("give any --size first, then the rig, the cameras and the destination")
    try:
        return App(options.rig, options.cameras, options.destination, options.size).run()
    except GLib.Error as error:
        sys.exit(f"Error: {without_secrets(error.message, options.destination)}")
    except KeyboardInterrupt:
        return 0


if __name__ == "__main__":
    sys.exit(main())
