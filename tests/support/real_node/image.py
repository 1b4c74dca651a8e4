"""An OCI archive of the distribution's static busybox, which stands in for every image that tests name."""

import hashlib
import io
import json
import platform
import subprocess
import tarfile

DIGEST = "sha256:73aaf090f3d85aa34ee199857f03fa3a95c8ede2ffd4cc2cdb5b94e566b11662"
TAGGED = "docker.io/library/busybox:1.36.1"
PINNED = f"{TAGGED}@{DIGEST}"
NAMES = (TAGGED, f"docker.io/library/busybox@{DIGEST}")
MEDIA = "application/vnd.oci.image"


def archive(busybox):
    """Its command sleeps, so that it also serves as the pause image."""
    files = {}

    def blob(media_type, content):
        digest = hashlib.sha256(content).hexdigest()
        files[f"blobs/sha256/{digest}"] = content
        return {"mediaType": f"{MEDIA}.{media_type}", "digest": f"sha256:{digest}", "size": len(content)}

    applets = subprocess.run([busybox, "--list"], capture_output=True, text=True, check=True).stdout.split()
    links = [f"bin/{applet}" for applet in applets if applet != "busybox"]
    layer = blob("layer.v1.tar", _tar({"bin/busybox": busybox.read_bytes()}, folders=("bin", "tmp"), links=links))
    config = {
        "os": "linux",
        "architecture": {"x86_64": "amd64", "aarch64": "arm64"}.get(platform.machine(), platform.machine()),
        "config": {"Env": ["PATH=/bin"], "Cmd": ["sleep", "2147483647"]},
        "rootfs": {"type": "layers", "diff_ids": [layer["digest"]]},
    }
    contents = {"schemaVersion": 2, "config": blob("config.v1+json", json.dumps(config).encode()), "layers": [layer]}
    manifest = blob("manifest.v1+json", json.dumps(contents).encode())
    named = [{**manifest, "annotations": {"io.containerd.image.name": name}} for name in NAMES]
    files["index.json"] = json.dumps({"schemaVersion": 2, "manifests": named}).encode()
    files["oci-layout"] = b'{"imageLayoutVersion": "1.0.0"}'
    return _tar(files)


def _tar(files, folders=(), links=()):
    def entry(name, **fields):
        info = tarfile.TarInfo(name)
        for field, value in {"mode": 0o755, **fields}.items():
            setattr(info, field, value)
        return info

    with io.BytesIO() as buffer:
        with tarfile.open(fileobj=buffer, mode="w") as tar:
            for name in folders:
                tar.addfile(entry(name, type=tarfile.DIRTYPE, mode=0o1777))
            for name, content in files.items():
                tar.addfile(entry(name, size=len(content)), io.BytesIO(content))
            for name in links:
                tar.addfile(entry(name, type=tarfile.SYMTYPE, linkname="busybox"))
        return buffer.getvalue()
