"""`isolated.py COMMAND...` runs a command in a network namespace that has only loopback.

Some clients try other hosts by themselves. The namespace also leaves port 8080 free, so the manual's URLs hold.
"""

import fcntl
import os
import shutil
import socket
import struct
import subprocess
import sys

SIOCGIFFLAGS = 0x8913
SIOCSIFFLAGS = 0x8914
IFF_UP = 1
IFREQ = struct.Struct("16sH22x")


def flags(interface: str, request: int = SIOCGIFFLAGS, value: int = 0) -> int:
    with socket.socket() as handle:
        return IFREQ.unpack(fcntl.ioctl(handle, request, IFREQ.pack(interface.encode(), value)))[1]


def is_isolated() -> bool:
    return [name for _, name in socket.if_nameindex() if flags(name) & IFF_UP] == ["lo"]


def enter(command: list[str]) -> None:
    if not shutil.which("unshare"):
        sys.exit("The clients run only in a network namespace. That needs Linux, and `unshare` from util-linux.")
    inside = [sys.executable, __file__, "--inside"]
    # Root may be allowed no user namespace, and needs none.
    as_root = ["unshare", "--net", *inside]
    # Anyone else is root just to bring loopback up. Clients name folders in /tmp by the user, so the command gets ours.
    ourselves = ["unshare", f"--map-user={os.getuid()}", f"--map-group={os.getgid()}"]
    as_user = ["unshare", "--net", "--map-root-user", *inside, *ourselves]
    for prefix in (as_root, as_user):
        trial = subprocess.run([*prefix, "true"], capture_output=True, text=True, check=False)
        if trial.returncode == 0:
            os.execvp("unshare", prefix + command)
    sys.exit(
        f"The clients run only in a network namespace, and none could be made: {trial.stderr.strip()}\n"
        "Run this as root, or where users may make namespaces. A container needs CAP_SYS_ADMIN and CAP_NET_ADMIN."
    )


if __name__ == "__main__":
    if sys.argv[1] != "--inside":
        enter(sys.argv[1:])
    flags("lo", SIOCSIFFLAGS, flags("lo") | IFF_UP)
    os.execvp(sys.argv[2], sys.argv[2:])
