"""Designate's worker, with name servers that always agree at once."""

from typing import Any

from designate.cmd import worker  # First: it patches the standard library for eventlet.

from designate.worker.tasks import zone


def serial(poll: Any) -> Any:
    return 0 if poll.zone.action == "DELETE" else poll.zone.serial


def main() -> object:
    zone.PollForZone._get_serial = serial
    zone.SendNotify.__call__ = lambda task: True
    return worker.main()
