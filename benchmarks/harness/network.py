"""Other agents contact outside hosts if they can, so they run where loopback is the only interface."""

import os
import socket

from .agent import require


def without_network(command):
    as_root = ["--map-root-user"] if os.getuid() else []
    return ["unshare", "--net", *as_root, "sh", "-c", 'ip link set lo up && exec "$@"', "sh", *command]


def require_no_network(agent):
    interfaces = [name for _, name in socket.if_nameindex()]
    require(interfaces == ["lo"], f"{agent} is run only where loopback is the one network interface.")
