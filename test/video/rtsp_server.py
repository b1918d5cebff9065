"""Plays an MP4 over RTSP on loopback with GStreamer's server, and prints its port.

rtsp_server.py camera|recording FILE h264|h265 tcp|udp PORT USER:PASSWORD
"""

import importlib
import sys
from typing import Any

gi = importlib.import_module("gi")
gi.require_versions({"Gst": "1.0", "GstRtsp": "1.0", "GstRtspServer": "1.0"})
GLib, Gst, Rtsp, Server = (
    importlib.import_module(f"gi.repository.{name}")
    for name in ("GLib", "Gst", "GstRtsp", "GstRtspServer")
)

kind, path, codec, transport, port, credentials = sys.argv[1:]
Gst.init(None)


def end_never(pad: Any, probe: Any) -> Any:
    """A camera states no length, so the file's is taken out of the stream."""
    event = probe.get_event()
    if event.type != Gst.EventType.SEGMENT:
        return Gst.PadProbeReturn.OK
    segment = event.parse_segment().copy()
    if segment.stop == Gst.CLOCK_TIME_NONE and segment.duration == Gst.CLOCK_TIME_NONE:
        return Gst.PadProbeReturn.OK
    segment.stop = segment.duration = Gst.CLOCK_TIME_NONE
    pad.send_event(Gst.Event.new_segment(segment))
    return Gst.PadProbeReturn.DROP


def configure(_factory: Any, media: Any) -> None:
    pad = media.get_element().get_by_name("pay0").get_static_pad("sink")
    pad.add_probe(Gst.PadProbeType.EVENT_DOWNSTREAM, end_never)


factory = Server.RTSPMediaFactory()
factory.set_launch(f'( filesrc location="{path}" ! qtdemux ! rtp{codec}pay name=pay0 pt=96 )')
if kind == "camera":
    factory.connect("media-configure", configure)
factory.set_protocols(getattr(Rtsp.RTSPLowerTrans, transport.upper()))
rights = "viewer, media.factory.access=true, media.factory.construct=true"
factory.add_role_from_structure(Gst.Structure.new_from_string(rights))

token = Server.RTSPToken()
token.set_string("media.factory.role", "viewer")
auth = Server.RTSPAuth()
auth.set_supported_methods(Rtsp.RTSPAuthMethod.DIGEST)
auth.add_digest(*credentials.split(":"), token)

server = Server.RTSPServer(address="127.0.0.1", service=port)
server.set_auth(auth)
server.get_mount_points().add_factory("/main", factory)
server.attach(None)
print(server.get_bound_port(), flush=True)
GLib.MainLoop().run()
