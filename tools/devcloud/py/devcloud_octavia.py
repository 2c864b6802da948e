"""Octavia's API with a no-op provider whose work finishes, and whose VIPs are real ports."""

import threading
import time
import traceback

from octavia.api.drivers.driver_agent import driver_updater
from octavia.api.drivers.noop_driver import driver
from octavia.cmd import api
from octavia.db import api as db
from octavia.db import models
from octavia_lib.api.drivers import exceptions

MODELS = {
    "members": models.Member,
    "healthmonitors": models.HealthMonitor,
    "pools": models.Pool,
    "l7rules": models.L7Rule,
    "l7policies": models.L7Policy,
    "listeners": models.Listener,
    "loadbalancers": models.LoadBalancer,
}
requested = threading.Event()


class Driver(driver.NoopProviderDriver):
    def __init__(self) -> None:
        super().__init__()
        requested.set()  # Each request loads a driver.

    def create_vip_port(self, *args: object, **kwargs: object) -> None:
        raise exceptions.NotImplementedError()  # Octavia then makes one itself.


def pending() -> dict[str, list[dict[str, str]]]:
    """Returns the final status of all that is pending, as of one moment."""
    session = db.get_session()
    with session.begin():
        return {
            kind: [
                {"id": key, "provisioning_status": "DELETED" if "DELETE" in status else "ACTIVE"}
                for key, status in session.query(model.id, model.provisioning_status)
                if status.startswith("PENDING")
            ]
            for kind, model in MODELS.items()
        }


def finish() -> None:
    while requested.wait():
        requested.clear()
        # The request commits after it has called the driver.
        for delay in 0.2, 0.5, 1, 2, 4, 8, 16, 32:
            time.sleep(0.1)
            try:
                driver_updater.DriverUpdater().update_loadbalancer_status(pending())
            except Exception:
                traceback.print_exc()
            if requested.wait(delay):
                break


def main() -> object:
    threading.Thread(target=finish, daemon=True).start()
    return api.main()
