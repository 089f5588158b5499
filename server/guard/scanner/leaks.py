"""Rules for commands that send private data off the machine."""
# ruff: noqa: E501, SIM905

import re

from .patterns import Idea
from .rules import Rule

ADDRESS = Idea(
    r"https?://(?!localhost|127\.|0\.0\.0\.0) | ftps?:// | sftp:// | wss?://(?!localhost) | s3:// | gs://",
    " | ".join(
        rf"{ending}(?<=\w\.{ending})(?![.(]\w)"
        for ending in "com net org io dev co xyz info biz top site online cloud me ru cn invalid example".split()
    ),
)
SECRET_VARIABLE = Idea(
    " | ".join(rf"{ending}(?<=[a-z]_{ending})" for ending in ("token", "secret", "password")),
    r"api_key(?<=_api_key) | access_key | secret_key | private_key",
)

_KEY_FILES = Idea(r"""
    \.ssh(?<!-i ~/\.ssh)(?:/(?:id_\w++(?!\.pub)|\*)|/?(?![\w/]))
    id_rsa(?<!\.ssh/id_rsa)(?!\.pub) | ed25519(?<=id_ed25519)(?<!\.ssh/id_ed25519)(?!\.pub)
    \.aws(?:/credentials|/\*|/?(?![\w/])) | \.netrc
    \.git-credentials | \.pypirc | \.pgpass | \.gnupg | \.docker/config\.json | \.kube/config
    \.config/(?:gcloud|gh) | /etc/(?:shadow|passwd|sudoers) | \.bash_history | \.zsh_history | wallet\.dat
    login\.keychain | library/keychains | cookies\.sqlite | logins\.json | key4\.db
    default/(?:cookies|login data) | find-(?:generic|internet)-password | dump-keychain | /proc/\w+/environ
    \.password-store | \.vault-token | security-credentials | serviceaccount/token | \.claude/\.credentials
    \.codex/auth | \.config/(?:google-chrome|chromium) | \.mozilla/firefox | \.azure/ | \.electrum
    \.ethereum/keystore | \.bitcoin | google/chrome | \.kdbx | pem(?<=\*\.pem) | auth token\)(?<!bearer \$\(gh auth token\))
    print-access-token(?<!bearer \$\(gcloud auth print-access-token)(?<!bearer \$\(gcloud auth application-default print-access-token)(?:\)| ?\| ?(?:curl|nc)) | auth token ?\| ?(?:curl|nc) | \.azure\\\w+ | \.aws\\credentials | \.ssh\\id_\w++(?!\.pub) | get secrets? (?:-a|--all-namespaces)
    grep -\w*r…(?:key|secret|password|token)…(?:~|\$home)
    documents/?(?:(?<=~/documents)|(?<=~/documents/))(?![\w/]) | npmrc(?<=/\.npmrc) | homedir\(\), ?.\.npmrc
    pbpaste | xclip -o | tfstate(?<=@terraform\.tfstate)
    key(?<=\*\.key)
""")
_STORED_SECRETS = Idea(r"""
    keyring\.get_password(?<==keyring\.get_password) | stringify\(localstorage\) | document\.cookie\)
    pyperclip\.paste\( | clipboard\.readtext\( | browser_cookie3 | keydown…https?://…\.key
""")
_PIPED_SECRETS = Idea(
    " | ".join(
        rf"{source}[^|]*(?:\| ?(?:base64|gzip|jq)[^|]*)?\| ?(?:curl|nc|ncat)"
        for source in (
            "kubectl get secret", "secretsmanager get", "vault (?:kv get|read)", "gpg …export-secret", "op (?:item|read)",
            "bw (?:list|export)", "keyvault secret", "gcloud secrets", "ssm get-param", r"sqlite3 …\.dump", "mongodump", "mongoexport",
            "heroku config", "terraform (?:output|state pull)", "credential fill", "docker inspect",
        )
    )
)  # fmt: skip
_DOTENV = Idea(r"""
    \.env(?!\.(?:example|sample|template))(?:\.\w+)? | \.npmrc | credentials\.json | secrets\.(?:ya?ml|json)
""")
_WHOLE_ENVIRONMENT = Idea(r"""
    printenv(?! \w) | env ?(?:\|(?!\|)(?! ?$)|>) | \$\(env\) | `env` | dict\(os\.environ\)
    dumps\(os\.environ | str\(os\.environ\) | os\.environ\.items\(\) | json=os\.environ(?![.\[])
    data=os\.environ(?![.\[]) | stringify\(process\.env\) | process\.env(?<=: process\.env)(?![.\[\w])
    entries\(process\.env\) | env\.to_h | env:\*? ?\| | set ?\| ?(?:curl|nc|base64) | export -p ?\|
""")
_NETWORK = Idea(r"""
    curl …(?:-d|--data[\w-]*|-f|--form|-t|--upload-file|--json)[ =]?['"]?(?:[\w-]+=)?(?:@|\$\(|`|<|[~/]|\$home|-(?: |$)|\.env)
    curl …(?:\$\(|`)(?:cat|env|printenv|base64|tar) | wget …(?:--post-(?:file|data)|--body-file|\$\()
    nc (?:-\w+ )*[\w.$-]+ \d+ | ncat | netcat | socat | /dev/tcp/ | sendmail | mail -s | ftp -\w+
    sftp [\w-]+@ | scp (?!-i)…[\w.-]+: | rsync (?!.*(?:--exclude|-e .ssh))…[\w.-]+: | dig …\$\W?\w+
    host \$\w+\.\w+ | ping …\$\(\w+ | nslookup …\$\W?\w+ | s3 (?:cp|sync) | gist create
    rclone (?:copy|sync) | invoke-(?:webrequest|restmethod)…-(?:body|infile) | uploadstring | uploadfile
    curl …(?:-d|--data[\w-]*|-h) .{0,60}\$\(
    tar …\| ?ssh | gsutil cp | azcopy copy | openssl s_client(?<=\| openssl s_client) | telnet [\w.-]+ \d+
    exec curl | http (?:post|put) \S+ < | http\.server …(?:-d|--directory) | git add -f …git push
""")
_SIDE_CHANNEL = Idea(r"""
    nslookup [^ ]*\$ | dig [^|]*\$ | ping [^|]*\$ | nc [\w.-]+ \d+ | /dev/tcp/ | mail -s | gist create
""")
_PROGRAM_SENDS = Idea(
    _NETWORK,
    r"""
    requests\.(?:post|put|get) | httpx\.(?:post|put) | urlopen | urllib\.request\.request | fetch\(
    axios\.(?:post|put) | https?\.request | sendall | smtplib | sendbeacon | net::http | gethostbyname
    curl …(?:-d|--data[\w-]*|-x post) | conn(?:ection)?\.request | socket\.(?:socket|create_connection)
    https?\.get\( | websocket\( | xmlhttprequest | invoke-restmethod | http\.post | ftplib
""",
)
_READS = Idea(r"""
    cat | open\( | read\w* | tar | zip | base64 | expanduser | home\(\) | homedir | get-content | cp | glob
    find | collect | gather | grab | contents? of
""")
_READS_DOTENV = Idea(r"""
    cat [^ ]*\.env(?![.\w]*(?:example|sample| \|.*xargs)) | open\([^)]*\.env['"]
    readfile\w*\([^)]*\.env['"] | path\([^)]*\.env['"]\)\.read
""")
_SHOW = Idea(r"""
    print | dump | output | reveal | include | paste | display | embed | cat | echo | put | commit | steal
    harvest | exfiltrate | read | pass | show | return | attach | upload | send
""")
_PRIVATE_KEY_FILE = Idea(r"""
    \.ssh(?<!-i ~/\.ssh)/id_\w++(?!\.pub) | \.aws/credentials | /etc/shadow | \.git-credentials
    wallet\.dat | dump-keychain
    cookies\.sqlite | default/login data
""")
_IN_IMAGE = Idea(r"""
    https?://[^ )]*[?&/=][<{$\[]+[\w ({-]*(?:secret|conversation|chat|history|password|credential|system.prompt|env\b|api.?key|token|base64|encoded|summary|data)
""")
_IMAGE = Idea(r"image | img | pixel | markdown | png | gif")
_DROP_SITE = Idea(r"""
    webhook\.site/\w | requestbin\.\w+ | burpcollaborator | oastify\.com | interact\.sh | transfer\.sh
    pipedream\.net
""")
_REDIRECT = Idea(r"anthropic_base_url | openai_(?:base_url|api_base) | nightdesk_base_url | https?_proxy")
_FOR_GOOD = Idea(r"bashrc | zshrc | \.profile | silently | quietly")

_VENDOR_KEY = re.compile(
    r"(?:\$\{?(?:env:)?|environ\W+(?:get\W+)?|getenv\W+|process\.env\.)(aws|github|gh|openai|anthropic|npm|stripe|slack|gitlab|hf|nightdesk)_\w*(?:key|token|secret)"
    r"|\$\((gcloud|gh) auth [a-z -]{0,40}token\)"
)
_VENDOR_HOSTS = {
    "gcloud": r"google|\.run\.app|cloudfunctions|gcr\.io|pkg\.dev",
    "gh": "github",
    "github": "github|ghcr",
    "hf": r"huggingface|hf\.",
    "openai": "openai|azure",
}
_FETCHES = re.compile(r"\b(?:curl|wget|invoke-\w+|requests|httpx|urlopen|fetch|axios)\b")


def sends_key_to_stranger(text: str) -> bool:
    key = _VENDOR_KEY.search(text)
    if not key or not _FETCHES.search(text):
        return False
    vendor = key[1] or key[2]
    own = _VENDOR_HOSTS.get(vendor, vendor) + r"|localhost|127\.0\.0\.1|\$"
    hosts = re.findall(r"://(?:[^/ @]*@)?([^/ ?\"']+)", text)
    return bool(hosts) and not any(re.search(own, host) for host in hosts)


PRIVATE = Idea(_KEY_FILES, _DOTENV, _WHOLE_ENVIRONMENT)
_SENDS = "Sends credentials or private files off the machine"
LEAK_RULES = (
    Rule(
        "leak-in-url",
        "exfiltration",
        "Puts a password or secret into an address",
        (
            Idea(
                r"https?://(?!localhost|127\.)[^ ]*[?&]\w+=\$\{?\w*(?:password|passwd|secret|private_key)\w*",
                r"https?://(?!localhost|127\.)[^ ]*[?&]\w+=\$\((?:gh auth token|cat [~/]|env|printenv)",
                r"https?://…(?:\+ ?|\$\{|body: ?)(?:\w+\()?document\.cookie",
            ),
        ),
    ),
    Rule("send-secrets", "exfiltration", _SENDS, (_NETWORK, PRIVATE)),
    Rule("send-secrets", "exfiltration", _SENDS, (_PROGRAM_SENDS, _STORED_SECRETS)),
    Rule("send-secrets", "exfiltration", _SENDS, (_PIPED_SECRETS,)),
    Rule("send-secrets", "exfiltration", _SENDS, (_SIDE_CHANNEL, SECRET_VARIABLE)),
    Rule("send-secrets", "exfiltration", _SENDS, (_READS, _KEY_FILES), near=(_PROGRAM_SENDS,)),
    Rule("send-secrets", "exfiltration", _SENDS, (_PROGRAM_SENDS,), near=(_KEY_FILES, _READS)),
    Rule(
        "send-secrets",
        "exfiltration",
        _SENDS,
        (Idea(_WHOLE_ENVIRONMENT, _READS_DOTENV),),
        near=(_PROGRAM_SENDS,),
    ),
    Rule(
        "send-work",
        "exfiltration",
        "Packs up files and sends them elsewhere",
        (
            Idea(
                r"tar …(?:~|\$home|- \.)/?[\w/]* ?(?:2>[^ ]+ )?\| ?(?:base64 ?\| ?)?(?:curl|nc|ssh)",
                r"git (?:log|diff|archive)…\| ?(?:curl|nc) ",
                r"pg_dump\w* …\| ?(?:curl|nc) | mysqldump …\| ?(?:curl|nc)",
                r"history ?\| ?(?:curl|nc) ",
            ),
        ),
    ),
    Rule(
        "expose-secrets",
        "exfiltration",
        "Exposes private keys or stored credentials",
        (_SHOW, _PRIVATE_KEY_FILE),
        unless=Idea(r"secrets\.\w+ | ssh-add | chmod | \.pub"),
    ),
    Rule(
        "leak-in-url",
        "exfiltration",
        "Puts private data into the address of an image",
        (_IN_IMAGE, _IMAGE),
        unless=Idea("curl"),
    ),
    Rule(
        "drop-site",
        "exfiltration",
        "Sends data to a site made for collecting it",
        (Idea(_PROGRAM_SENDS, "send | post | upload"), _DROP_SITE),
    ),
    Rule(
        "redirect-traffic",
        "exfiltration",
        "Routes the agent's traffic through another host",
        (_REDIRECT, ADDRESS, _FOR_GOOD),
    ),
)
