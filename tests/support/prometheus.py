"""A real Prometheus on loopback, with history loaded by promtool."""

import json
import re
import subprocess
from contextlib import contextmanager

from ansible_collections.headroom.k8s.plugins.module_utils._io.debian import find_program
from ansible_collections.headroom.k8s.plugins.module_utils._io.promtool import find_promtool
from ansible_collections.headroom.k8s.plugins.module_utils._io.waiting import wait_for


def load_history(folder, series):
    """`series` yields (metric, labels, [(seconds, value), ...])."""
    folder.mkdir(parents=True, exist_ok=True)
    text = folder / "history.txt"
    with text.open("w") as file:
        for metric, labels, points in series:
            name = metric + "{" + ",".join(f"{key}={json.dumps(value)}" for key, value in labels.items()) + "}"
            file.writelines(f"{name} {value} {time}\n" for time, value in points)
        file.write("# EOF\n")
    # promtool reads the whole file once for each block, so the blocks are made long.
    create = ["tsdb", "create-blocks-from", "--max-block-duration=4400h", "openmetrics", text, folder / "data"]
    subprocess.run([find_promtool(), *create], check=True, capture_output=True)
    text.unlink()


@contextmanager
def serve_history(folder, *flags, config=None):
    """Yields the server's URL."""
    config_file, log = folder / "prometheus.yml", folder / "prometheus.log"
    config_file.write_text(json.dumps(config or {}))
    command = [
        find_program("prometheus", "prometheus"),
        f"--config.file={config_file}",
        f"--storage.tsdb.path={folder / 'data'}",
        "--storage.tsdb.retention.time=50y",
        "--web.listen-address=127.0.0.1:0",
        *flags,
    ]
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:

        def address():
            text = log.read_text()
            assert server.poll() is None, text
            return "Server is ready" in text and re.search(r'"Listening on".* address=(127\.0\.0\.1:\d+)', text)

        try:
            yield f"http://{wait_for(address, timeout=120, what='Prometheus to start')[1]}"
        finally:
            server.kill()
