"""Opens whichever link a console names."""

from pathlib import Path

from pmutui.config import consoles
from pmutui.links.base import Link
from pmutui.links.netconsole import NetconsoleLink
from pmutui.links.serial_port import SerialLink
from pmutui.links.sockets import ProcessLink, Rfc2217Link, SocketLink
from pmutui.text import one_line

DirectConsole = (
    consoles.Serial
    | consoles.Tcp
    | consoles.Rfc2217
    | consoles.Ssh
    | consoles.Netconsole
    | consoles.Exec
)


async def open_link(console: DirectConsole, baud: int, folder: Path) -> Link:
    match console:
        case consoles.Serial(device):
            return SerialLink(device, baud)
        case consoles.Tcp(host, port):
            return await SocketLink.connect(host, port)
        case consoles.Rfc2217(host, port):
            link = await Rfc2217Link.connect(host, port)
            link.configure(baud)
            return link
        case consoles.Netconsole():
            return await NetconsoleLink.open(console)
        case consoles.Exec(command):
            name = f"`{one_line(command)}`"
            return await ProcessLink.start(name, lambda _: ["/bin/sh", "-c", command], folder)
        case consoles.Ssh():
            # asyncssh takes a quarter of a second to import.
            from pmutui.links.ssh import SshLink

            return await SshLink.open(console, baud)
