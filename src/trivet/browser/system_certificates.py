"""Makes Chromium on Linux trust the system's certificate authorities, as it does elsewhere.

There it reads neither /etc/ssl nor SSL_CERT_FILE, but only an NSS database in the home folder. So
the browser gets a home folder of its own, and the user's database is never changed.
"""

import base64
import ctypes
import os
import re
import shutil
import ssl
import threading
import uuid
from collections.abc import Iterable, Mapping
from contextlib import suppress
from ctypes import byref, c_char_p, c_uint, c_void_p
from pathlib import Path

import certifi
import psutil

from trivet.run.run import Run
from trivet.support.connections import log

_PEM = re.compile(rb"-BEGIN CERTIFICATE-+([^-]+)")
_NAMED_BY_HASH = "[0-9a-f]" * 8 + ".[0-9]*"  # the only files in a folder that OpenSSL reads
_TRUSTED_FOR_SERVERS = 0x18  # NSS's CERTDB_VALID_CA | CERTDB_TRUSTED_CA, or certutil's "C"
_NSS_LOCK = threading.Lock()  # NSS has one database open in a process


class _SecItem(ctypes.Structure):
    _fields_ = (("type", c_uint), ("data", c_char_p), ("len", c_uint))


def browser_environment(
    run: Run, origins: Iterable[str], env: Mapping[str, str] | None = None
) -> Mapping[str, str] | None:
    """Return the `env` option for a browser that may reach these URLs or origin patterns."""
    may_use_https = any(not text.lower().startswith(("http://", "ws://")) for text in origins)
    if not may_use_https:
        return env
    authorities = _private_authorities()
    if not authorities:
        return env
    env = dict(os.environ if env is None else env)
    real_home = Path(env.get("HOME") or Path.home())
    home = run.file(f"browser-home-{uuid.uuid4().hex}")
    home.mkdir(mode=0o700)
    # Fonts and the display are found through the home folder too.
    usual = {
        "XDG_CONFIG_HOME": ".config",
        "XDG_CACHE_HOME": ".cache",
        "XDG_DATA_HOME": ".local/share",
        "XAUTHORITY": ".Xauthority",
    }
    changed = {name: str(real_home / path) for name, path in usual.items()} | env
    for name in (".fonts", ".fonts.conf"):
        (home / name).symlink_to(real_home / name)
    database = home / ".pki/nssdb"
    database.mkdir(parents=True)
    own = real_home / ".pki/nssdb", Path(changed["XDG_DATA_HOME"], "pki/nssdb")
    try:
        for file in next(filter(Path.is_dir, own), database).glob("*.db"):
            shutil.copy(file, database)
        with _NSS_LOCK:
            _add_authorities(database, authorities)
    except OSError as error:
        log.warning("The browser will not trust the system's certificates: %s", error)
        return env
    return changed | {"HOME": str(home)}


def _private_authorities() -> set[bytes]:
    """Return the system's authorities less the public ones, which Chromium has built in."""
    if not psutil.LINUX:
        return set()
    system, files = ssl.get_default_verify_paths(), []
    if system.cafile:
        files.append(Path(system.cafile))
    if system.capath:  # uv's Python may have only this
        files += Path(system.capath).glob(_NAMED_BY_HASH)
    return _certificates_in(files) - _certificates_in([Path(certifi.where())])


def _certificates_in(files: list[Path]) -> set[bytes]:
    found: set[bytes] = set()
    for file in files:
        with suppress(OSError):  # OpenSSL too passes over a link to an authority that was removed
            found.update(map(base64.b64decode, _PEM.findall(file.read_bytes())))
    return found


def _add_authorities(database: Path, authorities: Iterable[bytes]) -> None:
    """Do what `certutil -A -t C,,` does. Few machines have certutil, but Chromium needs NSS."""
    nss = ctypes.CDLL("libnss3.so")
    nss.PK11_GetInternalKeySlot.restype = nss.CERT_GetDefaultCertDB.restype = c_void_p
    nss.CERT_NewTempCertificate.restype = c_void_p
    if nss.NSS_InitReadWrite(b"sql:" + os.fsencode(database)):
        raise OSError(f"NSS could not open {database}")
    slot, store = c_void_p(nss.PK11_GetInternalKeySlot()), c_void_p(nss.CERT_GetDefaultCertDB())
    try:
        if nss.PK11_NeedUserInit(slot):
            nss.PK11_InitPin(slot, b"", b"")
        for number, der in enumerate(authorities):
            item = _SecItem(0, der, len(der))
            made = c_void_p(nss.CERT_NewTempCertificate(store, byref(item), None, 0, 1))
            if not made:
                continue  # NSS cannot read it, so Chromium could not use it
            trust = (c_uint * 3)(_TRUSTED_FOR_SERVERS)
            failed = nss.PK11_ImportCert(slot, made, c_void_p(), b"system %d" % number, 0)
            failed = failed or nss.CERT_ChangeCertTrust(store, made, trust)
            nss.CERT_DestroyCertificate(made)
            if failed:
                raise OSError(f"NSS could not add to {database}, which may have a password")
    finally:
        nss.PK11_FreeSlot(slot)
        nss.NSS_Shutdown()
