"""Which files hold credentials, going by their names. Reading one needs a yes, and search leaves them out."""

import re
from fnmatch import translate
from pathlib import PurePath

_NAMES = (
    ".env", ".env.*", ".env-*", ".env_*", "*.env", ".envrc", ".dev.vars",
    ".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass", ".my.cnf", ".htpasswd", ".git-credentials",
    ".vault-token", ".s3cfg", "kubeconfig", "credentials", "credentials.json", "credentials.toml",
    "client_secret*.json", "service[-_]account*.json", "secrets.json", "secrets.toml", "secrets.yaml",
    "secrets.yml", "id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*",
    "*.pem", "*.key", "*.p12", "*.pfx", "*.ppk", "*.jks", "*.keystore", "*.kdbx",
    "*.tfvars", "*.tfstate", "*.tfstate.backup",
)  # fmt: skip
_SECRET_NAME = re.compile("|".join(map(translate, _NAMES)))
_SECRET_FOLDERS = frozenset({".ssh", ".gnupg", ".aws", ".kube"})
_PUBLIC_ENDINGS = (".example", ".sample", ".template", ".dist", ".pub")


def is_secret_file(path: PurePath | str) -> bool:
    """Judges the name alone, so resolve links first."""
    *folders, name = str(path).lower().replace("\\", "/").split("/")
    if name.endswith(_PUBLIC_ENDINGS):
        return False
    return (
        bool(_SECRET_NAME.match(name))
        or not _SECRET_FOLDERS.isdisjoint(folders)
        or (name == "config.json" and folders[-1:] == [".docker"])
    )
