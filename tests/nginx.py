"""nginx on loopback in front of a server, set up by the very snippet of the manual."""

import re
import socket
import subprocess
from contextlib import contextmanager, suppress

from tests.needs import need_program
from tests.server import ROOT, wait_until


@contextmanager
def nginx(server, folder):
    """Gives the address under which the server, which must have the root path /svm, is reached."""
    snippet = re.search(r"location /svm/ \{.*?\}", (ROOT / "docs/operations.md").read_text(), re.DOTALL)[0]
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
    (folder / "nginx.conf").write_text(f"""
        daemon off; master_process off; pid {folder}/pid; events {{}}
        http {{
            access_log off; {" ".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)}
            server {{ listen 127.0.0.1:{port}; {snippet.replace("http://127.0.0.1:8000", server.url)} }}
        }}
    """)

    def listening():
        assert process.poll() is None
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    with subprocess.Popen([need_program("nginx"), "-e", "stderr", "-c", folder / "nginx.conf"]) as process:
        try:
            wait_until(listening)
            yield f"http://127.0.0.1:{port}/svm"
        finally:
            process.terminate()
