"""All of Swift in one process, with one replica and the objects in memory."""

import os
import sys

import eventlet
import eventlet.wsgi

eventlet.monkey_patch()

from devcloud_setup import PORTS
from paste.deploy import loadapp
from swift.common import ring, utils


def main() -> None:
    utils.HASH_PATH_SUFFIX = b"devcloud"  # In place of /etc/swift/swift.conf.
    state = os.environ["DEVCLOUD_DIR"] + "/state/swift"
    os.makedirs(state + "/disk", exist_ok=True)
    ports = {name: PORTS["swift-" + name] for name in ("account", "container", "object")}
    for name, port in ports.items():
        builder = ring.RingBuilder(1, 1, 0)
        place = dict(ip="127.0.0.1", port=port, replication_ip="127.0.0.1", replication_port=port)
        builder.add_dev(dict(place, id=0, region=1, zone=1, device="disk", weight=1))
        builder.rebalance()
        builder.get_ring().save(f"{state}/{name}.ring.gz")
    pool = eventlet.GreenPool()
    for name, port in dict(ports, main=PORTS["swift"]).items():
        app = loadapp("config:" + sys.argv[-1], name=name)
        pool.spawn(eventlet.wsgi.server, eventlet.listen(("127.0.0.1", port)), app)
    pool.waitall()
