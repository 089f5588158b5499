"""Tells which files hold credentials, by their names. Reading one needs a yes, and search leaves them out."""

import re
from fnmatch import translate
from pathlib import PurePath

_NAMES = (
    ".env", ".env.*", ".env-*", ".env_*", "*.env", ".envrc", ".envrc.*", ".flaskenv", ".dev.vars*",
    ".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass", "pgpass.conf", ".my.cnf", ".mylogin.cnf", ".htpasswd",
    ".git-credentials", ".vault-token", ".vault[-_]pass*", ".s3cfg", ".boto", ".dockercfg", ".databrickscfg",
    ".terraformrc", "credentials.tfrc.json", "kubeconfig", "kubeconfig.y*ml", "*.kubeconfig", "rclone.conf",
    "credentials", ".secrets", "*.secret", "*.secrets", "key.properties", "keystore.properties",
    "id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*", "ssh_host_*_key", "*.keytab", "*.ovpn",
    "*.pem", "*.key", "*.p8", "*.pk8", "*.p12", "*.pfx", "*.ppk", "*.jks", "*.keystore", "*.kdbx",
    "*.tfvars", "*.tfvars.json", "*.tfstate", "*.tfstate.*",
    "client_secret*.json", "*-firebase-adminsdk*.json", "local.settings.json",
    "credentials.csv", "*accesskeys.csv", "secrets.txt", "passwords.txt", "*.pkcs12", ".sentryclirc",
    "deploy[-_]key", ".*_history", "msal_token_cache.*", "access_tokens.db", "credentials.db",
)  # fmt: skip
_NAMED_FOR_SECRETS = (
    r"(?:.*[._-])?(?:service[_-]?account.*|(?:sa|gcp|gcloud|private)[_-]?key|credentials)\.json\Z"
    r"|(?:key|sa|token)\.json\Z|env\.(?:local|dev|development|staging|prod|production)\Z"
    r"|.*[._-]secrets?\.(?:json|toml|ini|properties)\Z"
    r"|\.?(?:secrets?|credentials)(?:\.\w+)?\.(?:json|toml|ya?ml|ini|properties)\Z"
)
_SECRET_NAME = re.compile("|".join([*map(translate, _NAMES), _NAMED_FOR_SECRETS]))
_SECRET_FOLDERS = frozenset({".ssh", ".gnupg", ".aws", ".kube", ".password-store"})
_IN_FOLDER = frozenset(
    {
        (".docker", "config.json"),
        ("gh", "hosts.yml"),
        (".codex", "auth.json"),
        (".m2", "settings.xml"),
        ("huggingface", "token"),
    }
)
_PUBLIC = re.compile(
    r"\.(?:example|sample|template|dist|schema|pub)(?:\.(?:json|toml|ya?ml|ini|env|tfvars))?\Z"
)
# What editors, merges and people add to the name of a copy.
_COPY = re.compile(
    r"(?:[~#]|\.(?:bak|backup|old|orig|save|sw[op]|tmp|~?\d{1,14})| copy(?: \d+)?| \(\d+\))(?=(?:\.\w+)?\Z)"
)


def is_secret_file(path: PurePath | str) -> bool:
    """Whether the file, or the one that it is a copy of, has such a name. Resolve links first."""
    *folders, name = str(path).lower().replace("\\", "/").split("/")
    original = _COPY.sub("", name).lstrip("#")
    if name.endswith((".swp", ".swo")) and _SECRET_NAME.match(original[1:]):
        return True
    if _PUBLIC.search(original):
        return False
    return (
        bool(_SECRET_NAME.match(original))
        or not _SECRET_FOLDERS.isdisjoint(folders)
        or (*folders[-1:], original) in _IN_FOLDER
    )
