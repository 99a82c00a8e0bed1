"""An sshd on loopback, with keys and settings of its own. Every host name leads to it."""
import contextlib
import getpass
import os
import pathlib
import shlex
import socket
import subprocess
from typing import Iterator, Mapping

SSHD = "/usr/sbin/sshd"


def configure(directory: pathlib.Path, port: int, environment: Mapping[str, str]) -> None:
    for name in "host", "user":
        words = ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", str(directory / name)]
        subprocess.run(words, check=True)
    (directory / "home").mkdir()
    (directory / "known").write_text("test " + (directory / "host.pub").read_text())
    exports = " ".join(shlex.quote(f"{key}={value}") for key, value in environment.items())
    (directory / "login").write_text(
        f'cd {directory}/home && exec env {exports} sh -c "exec $SSH_ORIGINAL_COMMAND"\n'
    )
    (directory / "sshd_config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {directory}/host\nPidFile none\n"
        f"AuthorizedKeysFile {directory}/user.pub\nAuthenticationMethods publickey\n"
        f"AllowUsers {getpass.getuser()}\nStrictModes no\nUsePAM no\nPermitUserRC no\n"
        f"DisableForwarding yes\nSetEnv HOME={directory}/home\n"
        f"ForceCommand exec sh {directory}/login\n"
    )
    (directory / "config").write_text(
        f"HostName 127.0.0.1\nPort {port}\nHostKeyAlias test\nIdentityFile {directory}/user\n"
        f"IdentitiesOnly yes\nIdentityAgent none\nUserKnownHostsFile {directory}/known\n"
        "GlobalKnownHostsFile /dev/null\nUpdateHostKeys no\nBatchMode yes\n"
        "KexAlgorithms curve25519-sha256\n"
    )


@contextlib.contextmanager
def serving(directory: pathlib.Path, environment: Mapping[str, str]) -> Iterator[str]:
    """Yields the command for --ssh. Logins start in directory/home, with this environment."""
    if os.geteuid() == 0:
        os.makedirs("/run/sshd", 0o755, exist_ok=True)
    with socket.socket() as holder:
        # Bound but not listening, it keeps the port from being handed to anyone else.
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        configure(directory, holder.getsockname()[1], environment)
        words = [SSHD, "-D", "-e", "-f", str(directory / "sshd_config")]
        with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as server:
            try:
                assert server.stderr
                first_line = server.stderr.readline()
                assert "Server listening" in first_line, first_line
                yield f"ssh -F {directory}/config"
            finally:
                server.terminate()
