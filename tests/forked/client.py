"""Hand this command to the server, pass signals on, and end as the forked process does."""

# The public modules take longer to import than all the rest.
import _signal
import _socket
import _struct
import marshal
import os
import sys

server = _socket.socket(_socket.AF_UNIX)
server.connect(__file__.removesuffix("python") + "socket")
server.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, _struct.pack("3i", 0, 1, 2))])
server.sendall(marshal.dumps((sys.argv[1:], os.getcwd(), dict(os.environ))))  # noqa: PTH109
os.closerange(0, 3)
for each in (_signal.SIGINT, _signal.SIGTERM, _signal.SIGHUP):
    _signal.signal(each, lambda number, _: server.send(bytes([number])))
status = int(server.recv(8))
if status < 0:
    if -status != _signal.SIGKILL:
        _signal.signal(-status, _signal.SIG_DFL)
    _signal.raise_signal(-status)
os._exit(status)
