"""Which certificates are trusted, and what to do about one that is not."""

import ssl
from functools import cache
from pathlib import Path

import certifi

_PRIVATE_AUTHORITY = "it comes from an authority that is not trusted here; give that certificate with --ca-file"
_NO_ISSUER = (
    "its issuer is unknown. Either the server leaves out its intermediate certificate, which browsers forgive, or "
    "the authority is a private one. Have the server send its full chain, or give the issuer with --ca-file"
)
_WRONG_NAME = "it is for another name; crawl the site under a name that the certificate lists"
# By the X509_V_ERR codes of OpenSSL.
_PROBLEMS = {
    2: _NO_ISSUER,
    9: "it is not valid yet; check this machine's clock",
    10: "it has expired; renew it, or check this machine's clock",
    18: "it is self-signed; to trust it, give it with --ca-file",
    19: _PRIVATE_AUTHORITY,
    20: _NO_ISSUER,
    21: _NO_ISSUER,
    62: _WRONG_NAME,
    64: _WRONG_NAME,
}


@cache
def tls_context(ca_file: str) -> ssl.SSLContext:
    """The same on every Python. From 3.13 the default is strict, and refuses what `openssl req -x509` makes."""
    context = ssl.create_default_context()
    context.verify_flags = context.verify_flags & ~ssl.VERIFY_X509_STRICT | ssl.VERIFY_X509_PARTIAL_CHAIN
    if not _has_certificates(context):  # as python.org's Python for macOS, and slim containers
        context.load_verify_locations(certifi.where())
    if ca_file:
        context.load_verify_locations(ca_file)
    return context


def _has_certificates(context: ssl.SSLContext) -> bool:
    """Those in a folder are named by a hash, and are not counted until one is used."""
    folder = ssl.get_default_verify_paths().capath
    return bool(context.cert_store_stats()["x509"] or (folder and any(Path(folder).glob("*.0"))))


def certificate_problem(error: BaseException) -> str:
    problem = _PROBLEMS.get(getattr(error, "verify_code", 0)) or getattr(error, "verify_message", "")
    return f"bad TLS certificate: {problem}"
