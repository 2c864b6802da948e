"""cinder-backup, with backups that exist only in the database."""

from cinder.cmd import backup  # First: it patches the standard library for eventlet.

from cinder import objects

objects.register_all()  # The modules below use them as they load.

from cinder.backup import driver, manager
from cinder.volume import volume_utils

from devcloud_cinder import nothing


class Driver(driver.BackupDriver):
    backup = restore = delete_backup = nothing


class Manager(manager.BackupManager):
    """Attaches nothing to this machine."""

    _detach_device = nothing

    def _attach_device(self, *args: object) -> dict[str, object]:
        return {"device": {"path": None}}


def main() -> object:
    volume_utils.brick_get_connector_properties = nothing
    return backup.main()
