"""Random manifests for the comparisons with Kubernetes. Values sit close together, so that bounds are often hit."""

import os

LONG = bool(os.environ.get("HEADROOM_LONG"))
SEED = int(os.environ.get("HEADROOM_SEED", "1"))
GPU = "example.com/gpu"
VALUES = {
    "cpu": ["0", "50m", "100m", "0.1", "1e-1", "250m", "500m", "0.5", "1", 1, 0.25, "1500m", "2", "0.0004", "333333u"],
    "memory": ["0", "32Mi", "64Mi", "0.1Gi", "128Mi", "129e6", "256Mi", "300M", "512Mi", "1Gi", "1G", 268435456],
    "ephemeral-storage": ["100Mi", "500Mi", "1Gi"],
    "hugepages-2Mi": ["2Mi", "4Mi", "8Mi"],
    GPU: ["1", "2", 1],
}


def maybe(draw, chance, **fields):
    return fields if draw.random() < chance else {}


def some(draw, choices, most, least=1):
    return draw.sample(list(choices), draw.randint(least, min(most, len(choices))))


def manifest(kind, name, namespace=None, version="v1", labels=None, **body):
    metadata = {"name": name, "labels": labels or {}} | ({"namespace": namespace} if namespace else {})
    return {"apiVersion": version, "kind": kind, "metadata": metadata, **body}


def container(name, resources=None, **fields):
    return {"name": name, "image": "images.example.org/app:1", "resources": resources or {}, **fields}
