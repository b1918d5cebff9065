"""An autopilot and a ground station in pymavlink, on a loopback port that it prints.

Usage: peer.py ardupilot|px4 [KEY_IN_HEX]. Ends with a line of JSON, or with a failed assertion.
"""

import json
import math
import socket
import struct
import sys
import time

from pymavlink.dialects.v20 import common as mav

SYSTEM = 7
CAMERA = 100
PX4 = sys.argv[1] == "px4"
KEY = bytes.fromhex(sys.argv[2]) if len(sys.argv) > 2 else None
MISSION, GUIDED, HOLD = (4 << 16 | 4 << 24, 6 << 16, 4 << 16 | 3 << 24) if PX4 else (3, 4, 17)
PARAMETERS = {"GUID_TIMEOUT": 3.0, "COM_OF_LOSS_T": 1.0, "COM_OBL_RC_ACT": 5}
LATITUDE, LONGITUDE = 470000000, 80000000


class Peer:
    def __init__(self):
        self.socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self.socket.bind(("127.0.0.1", 0))
        self.socket.settimeout(0.02)
        self.address = None
        self.autopilot = self.endpoint(SYSTEM, 1, KEY)
        self.station = self.endpoint(255, 190, KEY)
        self.reader = self.endpoint(0, 0, KEY)
        self.mode = MISSION
        self.switch = 1000
        self.reported = 0.0
        self.kinds = set()
        self.last_packet = b""

    def endpoint(self, system, component, key):
        endpoint = mav.MAVLink(self, system, component)
        if key:
            endpoint.signing.secret_key = key
            endpoint.signing.sign_outgoing = True
            endpoint.signing.timestamp = int((time.time() - 1420070400) * 1e5)
        return endpoint

    def write(self, packet):
        self.last_packet = bytes(packet)
        if self.address:
            self.socket.sendto(packet, self.address)

    def report(self):
        self.reported = time.monotonic()
        out = self.autopilot
        out.heartbeat_send(2, 12 if PX4 else 3, 129, self.mode, 4)
        out.rc_channels_send(0, 8, *[1500] * 7, self.switch, *[0] * 10, 255)
        out.attitude_send(0, 0, 0, 0, 0, 0, 0)
        out.global_position_int_send(0, LATITUDE, LONGITUDE, 530000, 30000, 0, 0, 0, 0)
        # A gimbal whose attitude never changed would be taken for dead.
        half = math.pi / 8 + 1e-4 * math.sin(self.reported)
        down = [math.cos(half), 0, -math.sin(half), 0]
        out.gimbal_device_attitude_status_send(0, 0, 0, 32, down, 0, 0, 0, 0)

    def answer(self, message):
        out, kind = self.autopilot, message.get_type()
        if kind == "PARAM_REQUEST_READ" and message.param_id in PARAMETERS:
            value = PARAMETERS[message.param_id]
            whole = isinstance(value, int)
            if whole:
                (value,) = struct.unpack("<f", struct.pack("<i", value))
            out.param_value_send(message.param_id.encode(), value, 6 if whole else 9, 1, 0)
        elif kind == "COMMAND_LONG":
            out.command_ack_send(message.command, 0)
            if message.command == 512 and message.param1 == 242:
                out.home_position_send(LATITUDE, LONGITUDE, 0, 0, 0, 0, [1, 0, 0, 0], 0, 0, 0)
            elif message.command == 512 and message.param1 == 280:
                out.gimbal_manager_information_send(0, 0, 154, 0, 0, -1.6, 0, -3, 3)

    def until(self, kind, test=lambda _: True):
        """Flies on until such a message comes. A bad checksum or signature raises."""
        deadline = time.monotonic() + 20
        while time.monotonic() < deadline:
            if time.monotonic() - self.reported > 0.04:
                self.report()
            try:
                packet, self.address = self.socket.recvfrom(1024)
            except TimeoutError:
                continue
            (message,) = self.reader.parse_buffer(packet)
            assert message.get_signed() == bool(KEY)
            self.kinds.add(message.get_type())
            self.answer(message)
            if message.get_type() == kind and test(message):
                return message
        raise AssertionError(f"no such {kind} came")

    def send(self, command, *params, station=None, system=SYSTEM, component=CAMERA):
        padded = [*params, *[0] * (7 - len(params))]
        (station or self.station).command_long_send(system, component, command, 0, *padded)

    def command(self, command, *params):
        """The first acknowledgement must be this command's, so ignored ones show if answered."""
        self.send(command, *params)
        ack = self.until("COMMAND_ACK")
        assert (ack.command, ack.target_system, ack.target_component) == (command, 255, 190)
        assert ack.get_srcComponent() == CAMERA
        return ack.result

    def status(self, wanted):
        return self.until("CAMERA_TRACKING_IMAGE_STATUS", lambda m: m.tracking_status == wanted)


def close(values, expected):
    return all(abs(a - b) < 1e-3 for a, b in zip(values, expected, strict=True))


def discover(peer):
    beat = peer.until(
        "HEARTBEAT", lambda m: (m.get_srcSystem(), m.get_srcComponent()) == (SYSTEM, CAMERA)
    )
    assert (beat.type, beat.autopilot) == (mav.MAV_TYPE_CAMERA, mav.MAV_AUTOPILOT_INVALID)
    for request in [(512, 259), (521, 1)]:
        assert peer.command(*request) == mav.MAV_RESULT_ACCEPTED
        about = peer.until("CAMERA_INFORMATION")
        assert about.flags == 512 | 1024 | 2048
        assert (about.resolution_h, about.resolution_v) == (640, 360)
    assert peer.command(512, 260) == mav.MAV_RESULT_ACCEPTED
    assert peer.command(mav.MAV_CMD_IMAGE_START_CAPTURE) == mav.MAV_RESULT_UNSUPPORTED
    assert math.isnan(peer.status(0).rec_top_x)


def send_bad_requests(peer):
    for box in [(0.5, 0.5, 0.4, 0.6), (0.1, 0.1, 1.5, 0.2), (math.nan, 0, 1, 1), (0, 0, 1, 1, 3)]:
        assert peer.command(2005, *box) == mav.MAV_RESULT_DENIED
    assert peer.command(2004, -0.1, 0.5) == mav.MAV_RESULT_DENIED
    peer.send(2004, 0.9, 0.9, system=SYSTEM + 1)
    peer.send(2004, 0.9, 0.9, component=CAMERA + 1)
    if KEY:
        for key in [None, bytes(32)]:
            peer.send(2004, 0.9, 0.9, station=peer.endpoint(255, 191, key))
        peer.send(511, 275, 0)
        peer.write(peer.last_packet)
        assert peer.until("COMMAND_ACK").command == 511
    assert peer.command(512, 275) == mav.MAV_RESULT_ACCEPTED
    peer.status(0)


def track(peer):
    box = (0.7, 0.2, 0.75, 0.3)
    for _ in range(2):
        assert peer.command(2005, *box) == mav.MAV_RESULT_ACCEPTED
    seen = peer.until("CAMERA_TRACKING_IMAGE_STATUS", lambda m: m.target_data == 4)
    assert (seen.tracking_status, seen.tracking_mode) == (1, 2)
    assert close([seen.rec_top_x, seen.rec_top_y, seen.rec_bottom_x, seen.rec_bottom_y], box)
    assert peer.command(511, 276, 200000) == mav.MAV_RESULT_ACCEPTED
    place = peer.until("CAMERA_TRACKING_GEO_STATUS", lambda m: m.tracking_status == 1)
    assert place.lat > LATITUDE and place.lon > LONGITUDE and place.alt == 500
    turn = peer.until("GIMBAL_MANAGER_SET_ATTITUDE", lambda m: m.angular_velocity_z != 0)
    assert all(map(math.isnan, turn.q)) and turn.gimbal_device_id == 154
    assert turn.angular_velocity_z > 0 and turn.angular_velocity_y > 0


def follow(peer):
    peer.switch = 2000
    ask = peer.until("COMMAND_LONG", lambda m: m.command == mav.MAV_CMD_DO_SET_MODE)
    assert [ask.param1, ask.param2, ask.param3] == ([1, 6, 0] if PX4 else [1, 4, 0])
    peer.mode = GUIDED
    go = peer.until("SET_POSITION_TARGET_LOCAL_NED", lambda m: m.vx != 0)
    assert (go.target_system, go.coordinate_frame, go.type_mask) == (SYSTEM, 1, 1479)
    assert go.vx > 0 and go.vy > 0 and go.yaw_rate > 0
    peer.send(2010)
    assert peer.until("COMMAND_ACK").result == mav.MAV_RESULT_ACCEPTED
    hold = peer.until("COMMAND_LONG", lambda m: m.command == mav.MAV_CMD_DO_SET_MODE)
    assert [hold.param1, hold.param2, hold.param3] == ([1, 4, 3] if PX4 else [1, 17, 0])
    peer.mode = HOLD
    peer.status(0)


def lose(peer):
    """The test's tracker loses any target that is picked by a point."""
    assert peer.command(2004, 0.25, 0.5, 0.05) == mav.MAV_RESULT_ACCEPTED
    lost = peer.status(2)
    assert (lost.tracking_mode, lost.target_data) == (1, 0)
    assert math.isnan(lost.point_x) and math.isnan(lost.rec_top_x)


peer = Peer()
print(peer.socket.getsockname()[1], flush=True)
for stage in [discover, send_bad_requests, track, follow, lose]:
    stage(peer)
print(json.dumps(sorted(peer.kinds)))
