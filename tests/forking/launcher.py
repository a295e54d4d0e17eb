"""launcher.py ADDRESS ARGUMENT...: has the fork server run a command in this process's place.

It imports as little as it can, since it starts once for each command.
"""

import _signal
import _socket
import marshal
import os
import sys

pid_pipe = os.environ.pop("PYTEST_PID_PIPE", None)
server = _socket.socket(_socket.AF_UNIX)
server.connect(sys.argv[1])
streams = b"".join(number.to_bytes(4, sys.byteorder) for number in range(3))
server.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, streams)])
server.sendall(marshal.dumps((sys.argv[2:], dict(os.environ), os.getcwd())))  # noqa: PTH109
replies = os.fdopen(server.detach())
pid = int(replies.readline())
if pid_pipe:
    os.write(int(pid_pipe), b"%d\n" % pid)
for number in (_signal.SIGINT, _signal.SIGTERM):
    _signal.signal(number, lambda number, frame: os.kill(pid, number))
if (status := int(replies.readline())) < 0:
    if -status != _signal.SIGKILL:
        _signal.signal(-status, _signal.SIG_DFL)
    os.kill(os.getpid(), -status)
os._exit(status)
