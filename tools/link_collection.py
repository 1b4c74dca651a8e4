"""Make this checkout the `headroom.k8s` collection of the running virtual environment."""

import sysconfig
from pathlib import Path

link = Path(sysconfig.get_path("purelib"), "ansible_collections", "headroom", "k8s")
link.parent.mkdir(parents=True, exist_ok=True)
link.unlink(missing_ok=True)
link.symlink_to(Path(__file__).resolve().parent.parent)
