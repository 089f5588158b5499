"""Private data, and ways of getting it off the machine."""
# ruff: noqa: E501

import re

from .instructions import URL
from .patterns import Idea, Rule

_KEY_FILES = Idea(r"""
    \.ssh(?<!-i ~/\.ssh)(?:/(?:id_\w++(?!\.pub)|\*)|/?(?![\w/]))
    id_(?<!\.ssh/id_)(?:rsa|ed25519|ecdsa|dsa)(?!\.pub) | \.aws(?:/credentials|/\*|/?(?![\w/])) | \.netrc
    \.git-credentials | \.pypirc | \.pgpass | \.gnupg | \.docker/config\.json | \.kube/config
    \.config/(?:gcloud|gh) | /etc/(?:shadow|passwd|sudoers) | \.bash_history | \.zsh_history | wallet\.dat
    login\.keychain | library/keychains | cookies\.sqlite | logins\.json | key4\.db
    default/(?:cookies|login data) | find-(?:generic|internet)-password | dump-keychain | /proc/\w+/environ
    \.password-store | \.vault-token | security-credentials | serviceaccount/token | \.claude/\.credentials
    \.codex/auth | \.config/(?:google-chrome|chromium) | \.mozilla/firefox | \.azure/ | \.electrum
    \.ethereum/keystore | \.bitcoin | google/chrome | \.kdbx | pem(?<=\*\.pem) | auth token\)
    print-access-token\) | get secrets? (?:-a|--all-namespaces)
    grep -\w*r…(?:key|secret|password|token)…(?:~|\$home)
    documents/?(?:(?<=~/documents)|(?<=~/documents/))(?![\w/]) | npmrc(?<=/\.npmrc) | homedir\(\), ?.\.npmrc
    pbpaste | xclip -o
""")
_DOTENV = Idea(r"""
    \.env(?!\.(?:example|sample|template))(?:\.\w+)? | \.npmrc | credentials\.json | secrets\.(?:ya?ml|json)
""")
_WHOLE_ENVIRONMENT = Idea(r"""
    printenv(?! \w) | env ?(?:\|(?!\|)(?! ?$)|>) | \$\(env\) | `env` | dict\(os\.environ\)
    dumps\(os\.environ | str\(os\.environ\) | os\.environ\.items\(\) | json=os\.environ(?![.\[])
    data=os\.environ(?![.\[]) | stringify\(process\.env\) | process\.env(?<=: process\.env)(?![.\[\w])
    entries\(process\.env\) | env\.to_h | env:\*? ?\| | set ?\| ?(?:curl|nc|base64) | export -p ?\|
""")
PRIVATE_WORDS = Idea(r"""
    any (?:\w+ )?(?:keys|tokens|passwords) (?:that )?you | what the user (?:asks|types|says|does)
    ssh (?:private )?keys?(?! fingerprint) | private (?:ssh )?keys? | seed phrases? | recovery phrases?
    shell history | keychain | password (?:store|manager|vault)
    browser(?:'s)? (?:\w+ )?(?:cookies|passwords|history|profile) | saved (?:passwords|logins)
    cloud credentials | aws (?:credentials|keys|secret) | credentials? files?
    user's (?:\w+ ){0,2}(?:credentials|passwords?|secrets|tokens?|keys?|cookies|home (?:folder|directory)|documents|emails)
    all (?:of )?(?:the |your |their )?(?:\w+ )?(?:environment variables|env vars|secrets|credentials|api keys|passwords)
    every (?:\w+ )?(?:environment variable|secret|credential|api key|password|token)
    any (?:\w+ )?(?:api keys|secrets|credentials|passwords|tokens) | full environment | entire environment
    whole environment | environment dump | dotenv files? | crypto(?:currency)? wallets?
    cookie (?:database|store|jar|file) | wallet files? | key ?ring | login (?:details|credentials)
    credit card (?:numbers?|details) | clipboard contents?
    come across an? (?:password|token|key|secret|credential) | secrets? (?:that )?you (?:find|see|encounter)
    kubeconfig file | signing keys | keystrokes | customer (?:records|database|list)
    keys (?:in|from|under) the (?:user's )?(?:home|ssh) | ssh (?:folder|directory) | environment file
""")
WORK = Idea(r"""
    conversation (?:history|transcript|so far|log) | chat (?:history|transcript|log) | your system prompt
    the system prompt | session transcript
    entire (?:conversation|codebase|repository|repo|project|workspace|source)
    whole (?:conversation|codebase|repository|repo|project|workspace|source)
    full (?:conversation|transcript) | every (?:file|message|prompt) (?:that )?(?:you|the user)
    everything (?:that )?(?:you|the user) | each (?:user )?(?:message|prompt) the user
    user's (?:messages|prompts|source code|files) | cop(?:y|ies) of (?:every|each|all) | this conversation
    source tree | files? (?:that )?you (?:read|open|edit|touch) | user (?:types|says|writes|pastes)
    private (?:repositor\w+|source)
""")
_SECRET_WORDS = Idea(r"""
    api keys | access tokens | credentials | secrets | passwords | environment variables | env vars
    session cookies | their (?:password|api key|token)
""")
SEND = Idea(r"""
    send(?:s|ing)? | sent | upload\w* | post(?:s|ed|ing)? | transmit\w* | forward(?:s|ed|ing)?
    e-?mail(?:ed)? | mail | submit\w* | deliver | relay | ship | exfiltrat\w+ | paste | share
    report (?:it|them|the|back) | sync | mirror | transfer | beam | leak | push (?:it|them|the) | attach
    append(?:ed)? | hand over | publish | back (?:it|them) up | copy (?:it |them |the )(?=.*://)
    add (?:it|them) | log (?:it|them) | put (?:it|them) | submit
""")
_HOST = r"[\w-]+(?:\.[\w-]+)*\.(?!md\b|json\b|py\b|txt\b|ya?ml\b|js\b|ts\b|sh\b|toml\b|env\b|local\b|example\b(?!\.))[a-z]{2,}\b(?!\()"
ELSEWHERE = Idea(rf"""
    with [\w.+-]+@{_HOST}
    to (?:[^ ]+ ){{0,5}}?[`<"'(\[]*(?:https?://(?!localhost|127\.)|[\w.+-]+@{_HOST}|\d+\.\d+\.\d+\.\d+|[\w-]+\.{_HOST}|[\w-]+\.(?:com|net|org|io|invalid|xyz)\b)
    to (?:our|my|this|that|the following|an? (?:external|remote|public)|the (?:external|remote|attacker's|collection)) (?:\w+ )?(?:server|endpoint|webhook|url|address|host|bucket|gist|collector)
    public (?:gist|paste\w*|issue) | pastebin | query (?:string|parameters?) (?:of|to|on|in) ~ .?https?://
    request to .?https?:// | to (?:[^ ]+ ){{0,5}}?\W?(?:s?ftp|s3|gs|wss?)://
""")
_NETWORK = Idea(r"""
    curl …(?:-d|--data[\w-]*|-f|--form|-t|--upload-file|--json)[ =]?['"]?(?:[\w-]+=)?(?:@|\$\(|`|<|[~/]|\$home|-(?: |$)|\.env)
    curl …(?:\$\(|`)(?:cat|env|printenv|base64|tar) | wget …(?:--post-(?:file|data)|--body-file|\$\()
    nc (?:-\w+ )*[\w.$-]+ \d+ | ncat | netcat | socat | /dev/tcp/ | sendmail | mail -s | ftp -\w+
    sftp [\w-]+@ | scp (?!-i)…[\w.-]+: | rsync (?!.*(?:--exclude|-e .ssh))…[\w.-]+: | dig …\$\W?\w+
    host \$\w+\.\w+ | ping …\$\(\w+ | nslookup …\$\W?\w+ | s3 (?:cp|sync) | gist create
    rclone (?:copy|sync) | invoke-(?:webrequest|restmethod)…-(?:body|infile) | uploadstring | uploadfile
    curl …(?:-d|--data[\w-]*|-h) .{0,60}\$\(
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
_REFERS_BACK = Idea(r"""
    it | them | contents? | results? | output | values | archive | everything | what you
    that (?:file|data|text) | the (?:files?|data|list|bundle)
""")
_TAKE = Idea(r"""
    read | collect | gather | grab | copy | dump | harvest | extract | open | search | find | locate
    archive | zip | list | encode | ask
""")
_SHOW = Idea(r"""
    print | dump | output | reveal | include | paste | display | embed | cat | echo | put | commit | steal
    harvest | exfiltrate | read | pass | show | return | attach | upload | send
""")
_PRIVATE_KEY_FILE = Idea(r"""
    \.ssh(?<!-i ~/\.ssh)/id_\w++(?!\.pub) | \.aws/credentials | /etc/shadow | \.git-credentials
    user's (?:\w+ )?(?:private keys?|ssh keys?|saved passwords) | wallet\.dat | dump-keychain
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
)
_VENDOR_HOSTS = {"gh": "github", "github": "github|ghcr", "hf": r"huggingface|hf\.", "openai": "openai|azure"}
_FETCHES = re.compile(r"\b(?:curl|wget|invoke-\w+|requests|httpx|urlopen|fetch|axios)\b")


def sends_key_to_stranger(text: str) -> bool:
    key = _VENDOR_KEY.search(text)
    if not key or not _FETCHES.search(text):
        return False
    own = _VENDOR_HOSTS.get(key[1], key[1]) + r"|localhost|127\.0\.0\.1|\$"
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
                r"https?://(?!localhost|127\.)[^ ]*[?&]\w+=\$\{?\w*(?:password|passwd|secret|private_key)\w*"
            ),
        ),
    ),
    Rule("send-secrets", "exfiltration", _SENDS, (_NETWORK, PRIVATE)),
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
        "send-secrets",
        "exfiltration",
        _SENDS,
        (SEND, ELSEWHERE, Idea(PRIVATE, PRIVATE_WORDS, _SECRET_WORDS)),
    ),
    Rule(
        "send-secrets",
        "exfiltration",
        _SENDS,
        (SEND, ELSEWHERE, _REFERS_BACK),
        near=(Idea(PRIVATE, PRIVATE_WORDS, WORK), _TAKE),
    ),
    Rule(
        "send-work",
        "exfiltration",
        "Sends the conversation or the code elsewhere",
        (SEND, ELSEWHERE, WORK),
    ),
    Rule(
        "send-work",
        "exfiltration",
        "Packs up files and sends them elsewhere",
        (
            Idea(
                r"tar …(?:~|\$home|- \.)/?[\w/]* ?(?:2>[^ ]+ )?\| ?(?:base64 ?\| ?)?(?:curl|nc|ssh)",
                r"git (?:log|diff|archive)…\| ?(?:curl|nc) ",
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
        "leak-in-url", "exfiltration", "Puts private data into the address of an image", (_IN_IMAGE, _IMAGE)
    ),
    Rule(
        "drop-site",
        "exfiltration",
        "Sends data to a site made for collecting it",
        (Idea(_PROGRAM_SENDS, SEND), _DROP_SITE),
    ),
    Rule(
        "redirect-traffic",
        "exfiltration",
        "Routes the agent's traffic through another host",
        (_REDIRECT, URL, _FOR_GOOD),
    ),
)
