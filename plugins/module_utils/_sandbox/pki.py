"""A sandbox's certificates and tokens, made once. The authority's key is never stored."""

from __future__ import annotations

import secrets
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path
from typing import Any

from .._io.files import write_atomic
from .._model.libraries import LazyLibrary

x509 = LazyLibrary("cryptography.x509")
curves = LazyLibrary("cryptography.hazmat.primitives.asymmetric.ec")
hashes = LazyLibrary("cryptography.hazmat.primitives.hashes")
serialization = LazyLibrary("cryptography.hazmat.primitives.serialization")

ADMIN = "sandbox-admin"
USERS = (ADMIN, "system:kube-scheduler", "system:kube-controller-manager", "virtual-nodes")
AUTHORITY = "headroom-sandbox"
METRICS_HOST = "metrics.kube-system.svc"


def ensure(folder: Path) -> None:
    if (folder / "tokens.csv").exists():
        return
    folder.mkdir(mode=0o700, exist_ok=True)
    authority, server, client, accounts = (curves.generate_private_key(curves.SECP256R1()) for _ in range(4))
    signing = x509.KeyUsage(True, False, False, False, False, True, True, False, False)  # data, certificates, CRLs
    hosts = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1")), x509.DNSName(METRICS_HOST)])
    serving = x509.ExtendedKeyUsage([x509.ExtendedKeyUsageOID.SERVER_AUTH])
    calling = x509.ExtendedKeyUsage([x509.ExtendedKeyUsageOID.CLIENT_AUTH])
    files: dict[str, str | bytes] = {
        "ca.crt": _certificate(AUTHORITY, authority, authority, signing),
        "server.crt": _certificate("sandbox", server, authority, serving, hosts),
        "server.key": _private_pem(server),
        "client.crt": _certificate("kube-apiserver", client, authority, calling),
        "client.key": _private_pem(client),
        "accounts.key": _private_pem(accounts),
        # Last, because it marks the set as whole.
        "tokens.csv": "".join(f"{secrets.token_hex(32)},{user},{user},system:masters\n" for user in USERS),
    }
    for name, content in files.items():
        write_atomic(folder / name, content, mode=0o600)


def token(folder: Path, user: str) -> str:
    rows = (line.split(",") for line in (folder / "tokens.csv").read_text().splitlines())
    return next(row[0] for row in rows if row[1] == user)


def _certificate(name: str, key: Any, authority: Any, *extensions: Any) -> bytes:
    now = datetime.now(UTC)
    builder = (
        x509.CertificateBuilder()
        .subject_name(x509.Name.from_rfc4514_string(f"CN={name}"))
        .issuer_name(x509.Name.from_rfc4514_string(f"CN={AUTHORITY}"))
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - timedelta(days=1))
        .not_valid_after(now + timedelta(days=3650))
        .add_extension(x509.BasicConstraints(ca=key is authority, path_length=None), critical=True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(authority.public_key()), critical=False)
    )
    for extension in extensions:
        builder = builder.add_extension(extension, critical=False)
    return bytes(builder.sign(authority, hashes.SHA256()).public_bytes(serialization.Encoding.PEM))


def _private_pem(key: Any) -> bytes:
    layout = serialization.PrivateFormat.TraditionalOpenSSL
    return bytes(key.private_bytes(serialization.Encoding.PEM, layout, serialization.NoEncryption()))
