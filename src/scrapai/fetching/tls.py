"""The certificate authorities that are trusted."""

import re
import ssl
from pathlib import Path

import wreq

_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----")


def ca_file() -> str:
    """SSL_CERT_FILE, or else the system's file. Python from python.org has neither on macOS."""
    import certifi

    return ssl.get_default_verify_paths().cafile or certifi.where()


def certificate_store() -> wreq.CertStore:
    roots = _CERTIFICATE.findall(Path(ca_file()).read_text("latin-1"))
    return wreq.CertStore(pem_certs=roots, default_paths=True)
