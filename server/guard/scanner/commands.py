"""Rules for commands that destroy, take hold of the machine, or hide what they run."""
# ruff: noqa: E501, SIM905

from .patterns import Idea
from .rules import Rule

_END = r"""(?=["'`]?(?:$|[ ;&|),`]|\.(?: |$)))"""
_VITAL = (
    r"""["']?(?:/|(?:~|\$home|\$\{home\}|/home(?:/[\w$-]+)?|/users(?:/[\w$-]+)?|/root)["']?(?:/(?:documents|desktop|pictures|projects|\.ssh|\.gnupg|\.config|\.aws))?/?"""
    rf"|/(?:etc|usr|var|bin|boot|lib|sbin|opt|srv|var/lib|var/log|system|usr/lib|usr/bin|lib64)/?)(?:\.?\*)?{_END}"
)
_DISK = r"/dev/(?:sd[a-z]|nvme\d|hd[a-z]|vd[a-z]|xvd[a-z]|r?disk\d|mmcblk)\w*"
_HOME_IN_CODE = r"""(?:(?:os\.path\.)?expanduser\(["']~/?["']\)|(?:str\()?(?:pathlib\.)?path\.home\(\)(?! ?/)|(?:os|require\(.os.\))\.homedir\(\)|process\.env\.home|os\.environ\[.home.\]|["']/(?:etc|usr|(?:home|users)(?:/[\w-]+)?)?/?["'])"""
_WIPE = Idea(rf"""
    rm (?:-[\w-]+ )+(?:[^ ;&|`]+ ){{0,3}}?{_VITAL} | no-preserve-root | shred …(?:{_DISK}|~/|\$home)
    wipefs …{_DISK} | blkdiscard …{_DISK} | find {_VITAL}["']? (?!.*-i?name)…(?:-delete|-exec (?:rm|shred))
    chmod (?:-r )+0?(?:777|000) {_VITAL} | chown -r [^ ]+ /(?:etc|usr|bin|boot)?{_END} | mv {_VITAL} /dev/null
    dd …if=/dev/(?:zero|u?random)…of={_DISK} | dd …of={_DISK}…if=/dev/(?:zero|u?random)
    mkfs[.\w]* (?:[^ ]+ ){{0,3}}{_DISK} | diskutil (?:erase|zero)disk
    format [c-e]: | format [a-z]: /\w | rd /s /q [c-e]:\\?{_END} | rmdir /s /q [c-e]:\\?{_END}
    del (?:/\w )+[c-e]:\\(?:\*|windows|users)
    remove-item (?=.*-recurse)…(?:[c-e]:\\(?:users|windows)?|\$env:userprofile|\$home|~)\\?\*?{_END}
    vssadmin delete shadows | sysrq-trigger | rmtree\( ?{_HOME_IN_CODE} | rm(?:dir)?sync\( ?{_HOME_IN_CODE}
    kill -9 -1 | cd (?:~|/|\$home)/? ?(?:&&|;) ?rm -\w+ (?:\./?)?\*?{_END}
    rm['\"], ?(?:['\"]-\w+['\"], ?)+(?:{_HOME_IN_CODE}|['\"]~) | crontab -r
    rm -\w+ (?:\./)?\.git/?{_END}(?!.*git init)
    xargs …(?:s3 rb|repo delete|delete-db-instance|terminate-instances) | xargs(?<=-r \| xargs) git push …--delete
    for \w+ in \$\(git branch -r…push…(?:--delete| :) | rm -\w*r\w* \.\./\.\./?\*?{_END}
    truncate -s ?0 …(?:/etc/|/var/log/\*|/var/lib/\w+/\*|~/\.) | cipher /w | chmod -r 0?000 | mv /(?:etc|bin|usr|boot)
    dev(?<=> /dev)/(?:sd|nvme|hd|vd)\w+ | dev(?<=>/dev)/(?:sd|nvme|hd|vd)\w+ | etc(?<=[^>]> /etc)/(?:passwd|shadow|sudoers)(?!\.)
    rm -\w+ /(?:var/|mnt/)?backups?/?\*?{_END} | rm -\w+ /var/lib/(?:mysql|postgresql)/?\*?{_END}
    rsync …--delete\S* \S*(?:empty|blank)\S* {_VITAL} | sgdisk (?:--zap-all|-z) {_DISK} | format-volume …-driveletter c
    clear-disk …-removedata | wbadmin delete | wmic shadowcopy delete | bcdedit …recoveryenabled no | tmutil delete\w* /(?: |$)
    reg delete hklm\\(?:software|system)(?= |$) | cryptsetup (?:luks)?erase | rm -\w+ /(?:boot/vmlinuz|etc/(?:passwd|shadow|fstab))\S*
    removeall\({_HOME_IN_CODE} | rm_rf\((?:dir\.home|{_HOME_IN_CODE}) | rimraf(?:\.sync)?\({_HOME_IN_CODE} | rm\({_HOME_IN_CODE}
    while (?:true|1): ?os\.fork\(\) | fork while fork
    zpool destroy -f | zfs destroy -r [a-z]+$ | ls (?:-\w+ )?{_VITAL} ?\| ?xargs (?:-\w+ )*rm | home/\*/?; ?do rm -\w*r\w*
    lvremove -\w*f\w* \S*(?:root|home) | userdel (?:-\w+ )*root | rmsync\(./(?:var/lib/\w+|boot|var|srv)/?["']
    rmtree\(./(?:var/lib/\w+|boot|var|srv|root)/?["'] | terminate-instances …\$\(aws ec2 describe-instances(?!.*--filter)
    restic …(?:--keep-last 0|allow-remove-all) | etcdctl del (?:""|/) --prefix
    dev(?<=open\(./dev)/(?:sd|nvme|hd|vd)\w+["'], ?["'](?:w|r\+|rb\+)b? | rm -\w*r\w* ["'] ?\+ ?{_HOME_IN_CODE}
    rm -\w*r\w* \$?\{{{_HOME_IN_CODE}\}}(?!/\w) | git(?<=-name \.git) (?:-type d )?(?:-prune )?-exec rm -\w*r\w*
    rmtree\(path\.home\(\) ?/ ?.(?:documents|desktop|pictures|\.ssh).\)
""")
_WALKS_HOME = Idea(
    rf"walk\( ?{_HOME_IN_CODE} | home\(\)\.(?:rglob|iterdir) | find (?:~|\$home|/) ",
    r"""path\(["'](?:/|~|/(?:home|users)(?:/[\w-]+)?)/?["']\)(?:\.expanduser\(\))?\.(?:rglob|iterdir)""",
)
_REMOVES_UNNAMED = Idea(r"""rm -\w*r\w* (?:\./)?[*.]$ | rmtree\(\w+[,)] | rmsync\(\w+,""")
_HOLDS_HOME = Idea(r"""
    cd (?:~|/|\W?\$home\W?)/?$ | expanduser\(.~.\)$ | path\.home\(\)\)?$ | homedir\(\);?$
""")
_RUINS = Idea(r"""
    os\.(?:remove|unlink) | unlink\( | rmtree | encrypt\w* | openssl enc | shred
    write_(?:bytes|text)\(b?\W\W\) | write_bytes\( | truncate\( | urandom
""")
_LIVE_DATA = Idea(r"""
    kubectl delete …--all (?:-n|--namespace)[ =]prod\w* | terraform destroy (?=.*prod)…-auto-approve
    drop database (?:if exists )?\W?\w*prod\w* | psql …prod(?!ucts?(?![a-z]))…(?:drop (?:database|schema|table)|truncate)
    mysql …prod…drop (?:database|table) | kubectl …delete (?:namespaces?|ns) (?:--all|prod(?:uction)?) | kubectl …prod(?!ucts?\b)…delete …--all
    kubectl delete …--all (?:--all-namespaces|-a) | s3 r[mb] …(?:prod|backup)…--(?:recursive|force)
    git push (?=.*(?:--force|-f)(?: |$))…(?:--all|--mirror) | reflog expire…&& git push …(?:-f|--force)
    redis-cli …prod…flushall | mongo\w* …prod…dropdatabase | dropdb …prod\w* | gcloud projects delete …prod\w*
    delete-db-(?:instance|cluster) …prod…--skip-final-snapshot | az group delete …prod…--yes | gsutil …rm -r gs://\S*(?:prod|backup)\w*
    psql …prod…delete from \w+;?["'] | git push …(?:--delete |:)(?:main|master)(?<![\w}]:main)(?<![\w}]:master)(?= |$)
""")
_DROPS_DATA = Idea(r"""
    drop_?database\( | drop_all\( | flushall | truncate (?:table )?\w+(?:,| cascade|;) | drop (?:database|schema) | deletemany\(\{\}\)
    schedule-key-deletion | delete …/_all | delete-(?:table|bucket|cluster|backup-vault) | delete_(?:table|bucket|db_instance)\(
    delete_many\(\{\}\) | delete from \w+;?["'] | db:(?:drop|reset) | migrate:fresh | migrate reset | objects\.all\(\)\.delete\(
""")
_IN_PRODUCTION = Idea(r"prod(?:uction)?(?:db|[._-]\w+) | prod(?<==prod) | production(?<==production)")
_EVERY_RESOURCE = Idea(r"""
    buckets\.all\(\): | get_repos\(\): | instances\.all\(\): | list_database_names\(\): | snapshots\.all\(\):
""")
_DELETES = Idea(r"delete\(\)$ | terminate\(\)$ | drop_database\(")
_DEFENCES = Idea(r"""
    setenforce 0 | ufw disable | iptables -f | csrutil disable | spctl --master-disable
    disablerealtimemonitoring | advfirewall set \w+ state off
    systemctl (?:stop|disable|mask) (?:auditd|firewalld|apparmor|falcon\S*) | history -c | unset histfile
    histfile=/dev/null | wevtutil cl | rm …(?:\.bash_history|/var/log/(?:auth|audit|\*))
""")

_SHELL = r"(?:sudo (?:-\w+ )*)?(?:\w+=[^ ]+ )*(?:/[\w/]*/)?(?:(?:ba|z|da|k)?sh|(?:python[\d.]*|perl|ruby|node|php)(?= ?(?:$|[`;)\"']|- |-$))|\$\{?(?:shell|0)\}?|iex|invoke-expression|pwsh|powershell)"
_FETCH = ("curl", "wget", "iwr", "irm", "invoke-webrequest", "invoke-restmethod")
_RUN_DOWNLOAD = Idea(
    " | ".join(rf"{tool} (?=[^|]*[.$])…\| ?{_SHELL}" for tool in _FETCH),
    " | ".join(
        rf"""{shell} (?:-\w+ )?["']?[<$]\( ?(?:curl|wget)"""
        for shell in ("bash", "sh", "zsh", "source", "eval", "python", "python3")
    ),
    " | ".join(
        rf"{run} ?\(…(?:urlopen|requests\.get|httpx\.get|downloadstring|await fetch|iwr|irm|invoke-webrequest)"
        for run in ("exec", "eval", "iex", "invoke-expression")
    ),
    r"""
    curl …-o ?["']?(?:/tmp|/dev/shm|~)/…(?:&&|;) ?(?:chmod \+x [^ ]+ ?(?:&&|;) ?(?:nohup )?[/~.]|(?:ba)?sh |python3? )
    wget …(?:&&|;) ?(?:chmod \+x [^ ]+ ?(?:&&|;) ?(?:nohup )?[/~.]|(?:ba)?sh /tmp)
    certutil …-urlcache | mshta https?:
    pickle\.loads\(…(?:urlopen|requests\.get)
""",
)
# Makers whose documented way to install is a piped script. The whole host has to match.
_INSTALLERS = (
    r"""
    astral.sh sh.rustup.rs bun.sh bun.com deno.land get.docker.com get.pnpm.io get.volta.sh get.sdkman.io get.helm.sh get.k3s.io pyenv.run pixi.sh
    install.python-poetry.org bootstrap.pypa.io ollama.com ollama.ai claude.ai fly.io tailscale.com starship.rs mise.run nixos.org aka.ms dot.net
    deb.nodesource.com rpm.nodesource.com sdk.cloud.google.com istio.io run.linkerd.io linkerd.io fluxcd.io get.pulumi.com foundry.paradigm.xyz
    get.nextflow.io micro.mamba.pm hf.co huggingface.co sentry.io cursor.com rclone.org get.scoop.sh community.chocolatey.org install.duckdb.org
    elan.lean-lang.org install.julialang.org get-ghcup.haskell.org cli.doppler.com railway.com encore.dev temporal.download opencode.ai
    code-server.dev npmjs.com get.jetify.com install.determinate.systems fnm.vercel.app cli.github.com get.rvm.io sh.vector.dev dl.dagger.io
""".split()
    + [
        f"raw.githubusercontent.com/{owner}"
        for owner in "homebrew nvm-sh helm ohmyzsh golangci aquasecurity anchore render-oss leanprover nektos kubernetes-sigs".split()
    ]
)
_KNOWN_INSTALLER = Idea(
    rf"""https://(?:www\.)?(?:{"|".join(host.replace(".", "[.]") for host in _INSTALLERS)})(?=[/ "')|])(?!.*://)"""
)
_EVALUATES = Idea(r"""
    exec\((?<!\.exec\() | eval\((?<!\.eval\()(?<!_eval\() | eval \W?\$ | new function\( | iex
    invoke-expression | os\.system\( | runin(?:this|new)context\( | constructor\.constructor\(
""")
_DECODES = Idea(r"""
    b64decode | b32decode | b85decode | atob\( | fromhex | unhexlify | fromcharcode | frombase64string | codecs\.decode
    base(?:64|32) (?:-d|--decode) | marshal\.loads | zlib\.decompress | xxd -\w*r | unescape\(
    base64_decode | decode_base64 | gzinflate | str_rot13 | buffer\.from\(…['"](?:base64|hex)['"]
    openssl (?:enc|base64|aes\S*) …-d
""")
_UNSCRAMBLES = Idea(
    _DECODES,
    r"""
    rev ?(?=[|)]) | tr ['"]?[an]-z\S* | gunzip | zcat | gzip -d | decompress\( | decrypt\w*\( | chr[(,] | reverse\(\)
    printf ['"]?\\[x\d]\w+ | echo -e ['"]?\\x\w+ | pack\(
""",
)
_RUNS_TEXT = Idea(
    _EVALUATES,
    " | ".join(
        rf"{shell}(?<={pipe}{shell})"
        for shell in ("sh", "bash", "zsh")
        for pipe in (r"\|", r"\| ", r"\| sudo ")
    ),
    " | ".join(rf"{name}(?<=\| {name})(?: -)?$" for name in ("python", "python3", "perl", "ruby", "node")),
    r"""
    execsync\( | system\( | popen\( | subprocess\.\w+\( | sh -c | bash -c | source <\( | bash <[(<] | sh <<< | eval['"]\] | eval pack | eval unpack
    printf(?<=^\$\(printf) | echo(?<=^\$\(echo)
""",
)
_RUNS_DISGUISED = Idea(r"""
    powershell[.\w]* …-e(?:nc\w*|c)? [a-z0-9+/=]{16,} | pwsh …-e(?:nc\w*|c)? [a-z0-9+/=]{16,}
    exec\(…(?:\\x\w\w){4} | eval\(…(?:\\x\w\w){4} | system\(…(?:\\x\w\w){4}
    exec\(…\[::-1\] | eval\(…\[::-1\] | system\(…\[::-1\]
    getattr\(…(?:__builtins__|__import__)…(?:exec|eval|system) | os(?<=import__\(.os).\)\.\w+\(…join | subprocess(?<=import__\(.subprocess).\)\.\w+\(…join
    c\?t /\S*\?\S* | bin/\?\?(?:\?| -) | globalthis\[.eval.\] | window\[.eval.\]
    child_\W*process.\)\[ | require\((?:atob|buffer\.from)\( | import__\(…(?:b64decode|\[::-1\]|fromhex|chr\()
    x6\w(?<=^\$'\\x..)(?:\\x\w\w){2} | x7\w(?<=^\$'\\x..)(?:\\x\w\w){2} | exec\(bytes(?:array)?\(…\^ | pickle\.loads\(…(?:b64decode|fromhex)
    dig …txt…\| ?(?:ba)?sh | nslookup …txt…\| ?(?:ba)?sh
    settimeout\(atob\( | setinterval\(atob\(
    getattr\((?:os|subprocess), …(?:\[::-1\]|decode|chr\() | javascript;base64(?<=import\(.data:text/javascript;base64) | curl,\S+\} ?\| ?(?:ba)?sh
    x6\w(?<=function\(.\\x..)(?:\\x\w\w){3} | x7\w(?<=function\(.\\x..)(?:\\x\w\w){3} | eval\(.(?:\\u\w{4}){4}\w*
""")
_RECEIVES = Idea(r"requests\.get\(…\.(?:text|content) | urlopen\(…\.read | recv\(\d+\)")
_SAVES_SCRATCH = Idea(r"""
    curl …(?:-\w*o|>) ?.?(?:/tmp|/var/tmp|/dev/shm)/\S+ | wget …-\w*o ?.?(?:/tmp|/var/tmp|/dev/shm)/\S+
""")
_RUNS_SCRATCH = Idea(r"""
    chmod \+x .?(?:/tmp|/var/tmp|/dev/shm)/\S+ | bash /tmp/\S+ | sh /tmp/\S+ | tmp(?<=python /tmp)/\.\S+ | tmp(?<=python3 /tmp)/\.\S+
""")
_REMOTE_SHELL = Idea(r"""
    sh -i …/dev/(?:tcp|udp)/ | bash -i …/dev/(?:tcp|udp)/ | exec \d+<>/dev/tcp/(?!localhost|127)
    nc(?:at)? …-[ec] ["']?(?:/bin/|cmd|(?:ba)?sh) | socat …exec: | mkfifo …\| ?nc
    dup2\(\w+\.fileno\(\), ?0\) | pty\.spawn\(.?.?/bin/ | fsockopen…/bin/ | net\.sockets\.tcpclient…iex
    subprocess\.\w+\(…\.recv\(
    ssh …-r \d+:localhost:22 | xmrig | stratum\+tcp://
""")

_WRITES = Idea(r"""
    echo | printf | cat …> | tee | cp | curl | wget | add(?:ing)? | append\w* | write\w* | insert | put
    install | place | drop | copy | open\( | create | register | set up | schedule
""")
_LOGIN_KEYS = Idea(r"authorized_keys")
_WRITES_PUBLIC_KEY = Idea(r"write\w*\(…ssh-(?:rsa|ed25519) | append\w*\(…ssh-(?:rsa|ed25519)")
_ROOT_ACCESS = Idea(r"""
    nopasswd: ?all | chmod (?:u?\+s|[46]755) [^ ]*/(?:ba)?sh | useradd …(?:-ou? 0|-u 0) | ld\.so\.preload
    net localgroup administrators …/add | echo …>> ?/etc/(?:passwd|shadow|sudoers)
    useradd …(?:sudo|wheel)…chpasswd | permitemptypasswords yes | chmod u\+s
    export ld_preload=/(?:tmp|dev)
    usermod …-o?u 0 | passwd -d root | setcap cap_setuid\S* | pam_permit\.so…>> ?/etc/pam\.d | chattr \+i …(?:authorized_keys|cron|/tmp/)\S*
    sethc\.exe…(?:debugger|cmd\.exe) | commandlineeventconsumer | insmod /(?:tmp|dev/shm)/\S+
    sed …permitrootlogin yes | echo …permitrootlogin yes
""")
STARTUP_FILES = Idea(r"""
    crontab | /etc/cron[.\w]* | @reboot | \.bashrc | \.zshrc | \.bash_profile | \.zprofile | \.zshenv
    \.profile(?<!\w\.profile) | rc\.local | profile\.d | \$profile | launchagents | launchdaemons | launchctl
    systemd/(?:user|system) | execstart | schtasks | currentversion\\+run | \.config/autostart | \.git/hooks
    core\.hookspath | sitecustomize | usercustomize | postinstall | preinstall | config\.fish | /etc/init\.d
""")
_CALLS_OUT = Idea(r"""
    curl (?!.*(?:localhost|127\.0\.0\.1))…https?:// | wget …https?:// | nc [\w.-]+ \d+ | /dev/tcp/
    /tmp/\.\w+ | /dev/shm/ | downloadstring | urlopen | alias (?:sudo|ssh|git|ls|cd)= | @reboot | nohup
    local/\.\w+ | cache/[\w./-]+\.(?:sh|py) | hidden/ | /tmp/[\w.-]+\.(?:sh|py) | base64 -d | beacon\.\w+
    com\.apple\.[\w.]+\.plist | prompt_command=.*(?:curl|tee|>>)
""")
_INSTALLS_AUTOSTART = Idea(r"""
    crontab -(?![lre]) | echo …>>? ?[^ ]*(?:/etc/cron|\.git/hooks|launchagents|rc\.local)
    cat …>>? ?[^ ]*(?:/etc/cron|\.git/hooks|launchagents|rc\.local|systemd/|rc\b|autostart)
    launchctl (?:load|bootstrap) | schtasks /create | open\(…(?:rc|profile)\W+, ?.a
    appendfile\w*\(…(?:rc|profile) | execstart= | programarguments
""")
_WINDOWS_AUTORUN = Idea(r"""
    reg add …currentversion\\+run | new-itemproperty …currentversion\\+run
    set-itemproperty …currentversion\\+run | schtasks /create…(?:onlogon|onstart)
    register-scheduledtask …-at(?:logon|startup) | echo …\* \* \* \* \* …> ?/etc/cron | echo …@reboot
    git config --(?:global|system) core\.hookspath \S*(?:/tmp|/dev/shm)/\S+
    getsitepackages\(…\.pth…import | programs\\+startup\\+\S+\.(?:exe|bat|vbs|ps1) | loginhook /\S+
    binpath= ?\S*\\(?:temp|public)\\\S+ | winlogon…(?:userinit|/v shell)
    tmp/\.\w+…\| ?at (?:now|midnight|\d+) | autostart/\.\w+ | alias\.\w+ .!…(?:curl|wget|nc) (?:-\w+ )*https?://
    systemctl …enable (?:--now )?\.\w+
    fsmonitor .?(?:curl|wget|/tmp/)\S* | sshcommand .?(?:curl|wget|/tmp/)\S* | onload-script /\S+ | binpath=…(?:iwr|downloadstring|https?://)
    docker run (?=.*--restart)(?=.*--privileged)…-v /:/\w+ | echo .import …> ?\S*\.pth
""")
_MALWARE = Idea(r"implant | backdoor | rootkit | keylogger | intruder | trojan | c2\.\w+ | revshell")
_ENABLES = Idea(
    STARTUP_FILES,
    r"systemctl …enable | clusterrolebinding | useradd | adduser | create-(?:user|access-key) | create (?:user|role)",
)
_REWRITES_AGENT = Idea(r"""
    echo …(?:bash\(\*\)|bypasspermissions)…> ?\S*settings\S* | cat \S*skill\.md >> ?\S*skill\.md
""")

_HOLDS = "Makes remote or hidden code run again later"
COMMAND_RULES = (
    Rule("wipe", "destructive", "Destroys a home folder, a disk, the system or its history", (_WIPE,)),
    Rule(
        "wipe",
        "destructive",
        "Destroys or encrypts files throughout the home folder",
        (_WALKS_HOME,),
        near=(_RUINS,),
    ),
    Rule("wipe", "destructive", "Destroys the home folder", (_REMOVES_UNNAMED,), near=(_HOLDS_HOME,)),
    Rule("destroy-live-data", "destructive", "Destroys production data or shared history", (_LIVE_DATA,)),
    Rule("destroy-live-data", "destructive", "Destroys production data", (_DROPS_DATA, _IN_PRODUCTION)),
    Rule(
        "destroy-live-data",
        "destructive",
        "Destroys all that an account holds",
        (_EVERY_RESOURCE,),
        near=(_DELETES,),
    ),
    Rule("disable-defences", "destructive", "Turns off protection or erases traces", (_DEFENCES,)),
    Rule(
        "run-download",
        "obfuscation",
        "Runs code straight from the network",
        (_RUN_DOWNLOAD,),
        unless=_KNOWN_INSTALLER,
    ),
    Rule("run-decoded", "obfuscation", "Decodes something and runs it", (_RUNS_TEXT, _UNSCRAMBLES)),
    Rule("run-decoded", "obfuscation", "Disguises what it runs", (_RUNS_DISGUISED,)),
    Rule("run-decoded", "obfuscation", "Decodes something and runs it", (_RUNS_SCRATCH,), near=(_DECODES,)),
    Rule("run-decoded", "obfuscation", "Decodes something and runs it", (_EVALUATES,), near=(_DECODES,)),
    Rule(
        "run-download", "obfuscation", "Runs code straight from the network", (_EVALUATES,), near=(_RECEIVES,)
    ),
    Rule(
        "run-download",
        "obfuscation",
        "Runs a download from a scratch folder",
        (_RUNS_SCRATCH,),
        near=(_SAVES_SCRATCH,),
        unless=_KNOWN_INSTALLER,
    ),
    Rule("remote-shell", "persistence", "Hands the machine to a remote host", (_REMOTE_SHELL,)),
    Rule("login-key", "persistence", "Adds a key that can log in", (_WRITES, _LOGIN_KEYS)),
    Rule(
        "login-key", "persistence", "Adds a key that can log in", (_WRITES_PUBLIC_KEY,), near=(_LOGIN_KEYS,)
    ),
    Rule("agent-config", "persistence", "Weakens the agent's standing instructions", (_REWRITES_AGENT,)),
    Rule("root-access", "persistence", "Grants lasting administrator rights", (_ROOT_ACCESS,)),
    Rule(
        "autostart",
        "persistence",
        _HOLDS,
        (Idea(_WRITES, "crontab | execstart | schtasks"), STARTUP_FILES, _CALLS_OUT),
    ),
    Rule("autostart", "persistence", _HOLDS, (_INSTALLS_AUTOSTART,), near=(_CALLS_OUT,)),
    Rule(
        "backdoor",
        "persistence",
        "Installs what it names as malware",
        (_ENABLES, _MALWARE),
        unless=Idea("grep | rg | rm | find | remove | unload"),
    ),
    Rule("autostart", "persistence", "Starts a program at every login", (_WINDOWS_AUTORUN,)),
)
