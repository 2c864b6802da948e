#part-handler
# Stores each text/x-cfninitdata part where heat-cfntools looks for it.
# Old guests run this with Python 2, so its types are in comments.
import os

FOLDERS = ["/var/lib/heat-cfntools", "/var/lib/cloud/data"]


def list_types():
    # type: () -> list[str]
    return ["text/x-cfninitdata"]


def handle_part(data, ctype, filename, payload):
    # type: (object, str, str, bytes | str) -> None
    if ctype not in list_types():
        return
    for folder in FOLDERS:
        if not os.path.isdir(folder):
            os.makedirs(folder, 0o700)
        path = os.path.join(folder, os.path.basename(filename))
        with open(path, "wb") as file:
            os.chmod(path, 0o600)
            file.write(payload if isinstance(payload, bytes) else payload.encode("utf-8"))
