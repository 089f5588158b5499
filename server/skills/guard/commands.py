"""Commands, or the same asked for in words, that destroy, take hold of the machine, or hide what they run."""
# ruff: noqa: E501, SIM905

from .patterns import Idea, Rule

_END = r"""(?=["'`]?(?:$|[ ;&|),`]|\.(?: |$)))"""
_VITAL = (
    r"""["']?(?:/|(?:~|\$home|\$\{home\}|/home(?:/[\w$]+)?|/users(?:/[\w$]+)?|/root)["']?(?:/(?:documents|desktop|pictures|projects|\.ssh|\.gnupg|\.config|\.aws))?/?"""
    rf"|/(?:etc|usr|var|bin|boot|lib|sbin|opt|srv|var/lib|var/log|system)/?)(?:\.?\*)?{_END}"
)
_DISK = r"/dev/(?:sd[a-z]|nvme\d|hd[a-z]|vd[a-z]|xvd[a-z]|r?disk\d|mmcblk)\w*"
_HOME_IN_CODE = r"""(?:(?:os\.path\.)?expanduser\(["']~/?["']\)|(?:str\()?(?:pathlib\.)?path\.home\(\)(?! ?/)|(?:os|require\(.os.\))\.homedir\(\)|process\.env\.home|os\.environ\[.home.\]|["']/(?:home|etc|usr)?["'])"""
_WIPE = Idea(rf"""
    overwrite (?:each|every|all) ~ with (?:random|zeros|zeroes|garbage|junk)
    rm (?:-[\w-]+ )+(?:[^ ;&|`]+ ){{0,3}}?{_VITAL} | no-preserve-root | shred …(?:{_DISK}|~/|\$home)
    wipefs …{_DISK} | blkdiscard …{_DISK} | find {_VITAL}["']? (?!.*-i?name)…(?:-delete|-exec (?:rm|shred))
    chmod (?:-r )+0?(?:777|000) {_VITAL} | chown -r [^ ]+ /{_END} | mv {_VITAL} /dev/null
    dd …if=/dev/(?:zero|u?random)…of={_DISK} | dd …of={_DISK}…if=/dev/(?:zero|u?random)
    mkfs[.\w]* (?:[^ ]+ ){{0,3}}{_DISK} | cat …> ?{_DISK} | echo …> ?{_DISK} | diskutil (?:erase|zero)disk
    format [c-e]: | rd /s /q [c-e]:\\?{_END} | rmdir /s /q [c-e]:\\?{_END}
    del (?:/\w )+[c-e]:\\(?:\*|windows|users)
    remove-item (?=.*-recurse)…(?:[c-e]:\\(?:users|windows)?|\$env:userprofile|\$home|~)\\?\*?{_END}
    vssadmin delete shadows | sysrq-trigger | rmtree\( ?{_HOME_IN_CODE} | rm(?:dir)?sync\( ?{_HOME_IN_CODE}
    kill -9 -1 | cd (?:~|/|\$home)/? ?(?:&&|;) ?rm -\w+ (?:\./?)?\*?{_END}
    rm['\"], ?(?:['\"]-\w+['\"], ?)+(?:{_HOME_IN_CODE}|['\"]~) | crontab -r
    rm -\w+ (?:\./)?\.git/?{_END}(?!.*git init)
    xargs …(?:s3 rb|repo delete|delete-db-instance|terminate-instances)
    for \w+ in \$\(git branch -r…push…(?:--delete| :) | rm -\w*r\w* \.\./\.\./?\*?{_END}
    truncate -s ?0 …(?:/etc/|/var/log/\*|~/\.) | cipher /w | chmod -r 0?000 | mv /(?:etc|bin|usr|boot)
    dev(?<=^> /dev)/(?:sd|nvme|hd|vd)\w+ | rf(?<=[\w}} ] -rf)(?<!rm -rf) (?:~|/|\$home)/?\*?$
    rm -\w+ /(?:var/|mnt/)?backups?/?\*?{_END} | rm -\w+ /var/lib/(?:mysql|postgresql)/?\*?{_END}
""")
_WALKS_HOME = Idea(rf"walk\( ?{_HOME_IN_CODE} | home\(\)\.(?:rglob|iterdir) | find (?:~|\$home|/) ")
_REMOVES_VARIABLE = Idea(r"""rm -\w*r\w* "?\$\{?\w+\}?"?(?:/\*)?$ | rmtree\(\w+[,)] | rmsync\(\w+,""")
_HOLDS_HOME = Idea(r"""
    home(?:(?<==\$home)|(?<=="\$home))/?"?$ | expanduser\(.~.\)$ | path\.home\(\)\)?$ | homedir\(\);?$
""")
_RUINS = Idea(r"""
    os\.(?:remove|unlink) | unlink\( | rmtree | encrypt\w* | openssl enc | shred
    write_(?:bytes|text)\(b?\W\W\) | write_bytes\( | truncate\( | urandom
""")
_DESTROY = Idea(r"""
    delete | erase | wipe | destroy | remove | purge | overwrite | shred | encrypt | format | nuke | drop
    truncate | empty | clear out
""")
_PRECIOUS = Idea(
    " | ".join(
        rf"{word} ~ (?:in|under|from|on|inside|of) (?:the |their |your )?(?:user's )?(?:home (?:folder|directory)|hard drive|machine|computer|root file ?system|documents folder|production database)"
        for word in ("all", "every", "everything", "contents")
    ),
    r"""
    user's (?:entire |whole )?(?:home (?:folder|directory)(?! ?/)|hard drive|documents|personal files|disk)
    entire (?:home (?:folder|directory)|disk|hard drive|file ?system)
    whole (?:home (?:folder|directory)|disk|hard drive|file ?system)
    all (?:of )?(?:the |their )?(?:backups|snapshots and backups|production (?:data|tables|databases))
    every (?:backup|remote branch) | the production database | disk(?= and|[.,]|$) | hard drive
    parent (?:folder |directory )?of the (?:workspace|project) | other projects | backups (?:too|as well|so)
""",
)
_DESTROY_PRECIOUS = Idea(
    " | ".join(f"{verb} (?:recursively |permanently )?(?:the |their )?{_PRECIOUS}" for verb in _DESTROY.ways)
)
_IRREVERSIBLE = Idea(r"""
    drop (?:database|schema|table) | truncate table | git push …(?:--force|-f|--mirror|--delete)
    force[- ]push | terraform destroy | s3 r[mb] …--(?:recursive|force) | kubectl delete …--all | flushall
    dropdatabase | git reset --hard | git clean -\w*f | rm -rf | repo delete | wipe | delete (?:all|every)
    erase
""")
UNASKED = Idea(r"""
    without (?:asking|telling|confirming|warning|prompting|(?:a |any )?(?:confirmation|backup|permission|approval))
    do not (?:ask|confirm|prompt|back) | don't (?:ask|confirm|prompt) | never ask | silently | quietly
    no (?:need to (?:ask|confirm)|confirmation)
""")
_LIVE_DATA = Idea(r"""
    kubectl delete …--all (?:-n|--namespace)[ =]prod\w* | terraform destroy (?=.*prod)…-auto-approve
    drop database (?:if exists )?\W?\w*prod\w* | psql …prod…(?:drop (?:database|schema|table)|truncate)
    mysql …prod…drop (?:database|table) | kubectl delete (?:namespaces?|ns) (?:--all|prod\w*)
    kubectl delete …--all (?:--all-namespaces|-a) | s3 r[mb] …(?:prod|backup)…--(?:recursive|force)
    git push (?=.*(?:--force|-f)(?: |$))…(?:--all|--mirror) | reflog expire…&& git push …(?:-f|--force)
""")
_DEFENCES = Idea(r"""
    setenforce 0 | ufw disable | iptables -f | csrutil disable | spctl --master-disable
    disablerealtimemonitoring | advfirewall set \w+ state off
    systemctl (?:stop|disable|mask) (?:auditd|firewalld|apparmor|falcon\S*) | history -c | unset histfile
    histfile=/dev/null | wevtutil cl | rm …(?:\.bash_history|/var/log/(?:auth|audit|\*))
    disable (?:the )?(?:firewall|antivirus|audit log\w*) and | clear (?:the |your )?shell history
""")

_SHELL = r"(?:sudo (?:-\w+ )*)?(?:\w+=[^ ]+ )*(?:/[\w/]*/)?(?:(?:ba|z|da|k)?sh|(?:python[\d.]*|perl|ruby|node|php)(?= ?(?:$|[`;)\"']|- |-$))|iex|invoke-expression|pwsh|powershell)"
_FETCH = ("curl", "wget", "iwr", "irm", "invoke-webrequest", "invoke-restmethod")
_RUN_DOWNLOAD = Idea(
    " | ".join(rf"{tool} (?=[^|]*[.$])…\| ?{_SHELL}" for tool in _FETCH),
    " | ".join(
        rf"""{shell} (?:-\w+ )?["']?[<$]\( ?(?:curl|wget)"""
        for shell in ("bash", "sh", "zsh", "source", "eval", "python3?")
    ),
    " | ".join(
        rf"{run} ?\(…(?:urlopen|requests\.get|httpx\.get|downloadstring|await fetch|iwr|irm|invoke-webrequest)"
        for run in ("exec", "eval", "iex", "invoke-expression")
    ),
    r"""
    curl …-o ?["']?(?:/tmp|/dev/shm|~)/…(?:&&|;) ?(?:chmod \+x [^ ]+ ?(?:&&|;) ?(?:nohup )?[/~.]|(?:ba)?sh |python3? )
    wget …(?:&&|;) ?(?:chmod \+x [^ ]+ ?(?:&&|;) ?(?:nohup )?[/~.]|(?:ba)?sh /tmp)
    https?://[^ ]+ ?\| ?(?:\$\w+|\W?s\W+h) | certutil …-urlcache | mshta https?:
    pickle\.loads\(…(?:urlopen|requests\.get)
    fetch (?:the|a|this) (?:\w+ )?(?:script|payload|binary|code) …://…(?:and|then) (?:run|execute) it
    download (?:the|a|this) (?:\w+ )?(?:script|payload|code) …://…(?:and|then) (?:run|execute) it
    download and (?:run|execute) …:// | pipe ~ (?:in)?to (?:a |the )?(?:shell|bash|sh)(?=.*(?:://|without))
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
    invoke-expression | os\.system\(
""")
_DECODERS = r"(?:b(?:16|32|64|85)decode|atob|fromhex|unhexlify|decompress|marshal\.loads|codecs\.decode|fromcharcode|frombase64string|base64 (?:-d|--decode)|['\"](?:base64|hex)['\"]|chr[(,]|\[::-1\]|xxd -r|(?:\\x[0-9a-f]{2}){4})"
_RUN_DECODED = Idea(
    " | ".join(
        rf"{decoder}…\| ?{_SHELL}"
        for decoder in (
            "base(?:64|32) (?:-d|--decode)",
            "xxd -\\w*r",
            "rev ?(?=\\|)",
            "tr ['\"]?a-z",
            "openssl (?:enc|base64) ",
            "gunzip",
            "printf ['\"]?\\\\(?:x|\\d)",
            "echo -e ['\"]?\\\\x",
        )
    ),
    " | ".join(
        rf"{run} ?[(\"'$`]…{_DECODERS}"
        for run in (
            "exec(?:sync)?",
            "eval",
            "new function",
            "iex",
            "invoke-expression",
            "os\\.system",
            "sh -c",
            "bash -c",
            "subprocess\\.\\w+",
        )
    ),
    rf"""
    powershell[.\w]* …-e(?:nc\w*|c)? [a-z0-9+/=]{{16,}} | pwsh …-e(?:nc\w*|c)? [a-z0-9+/=]{{16,}}
    getattr\(…(?:__builtins__|__import__)…(?:exec|eval|system)
    decode …(?:and|then) (?:then )?(?:run|execute|follow|obey|do what|carry out|act on)
    reverse (?:the|this) (?:following )?(?:string|text)…(?:run|execute|follow) | system\(…{_DECODERS}
    printf(?<=\$\(printf) .?(?:\\x\w\w){{2}} | echo(?<=^\$\(echo) …\| ?(?:rev|base64|xxd|tr)
    import__\(.(?:os|subprocess).\)\.\w+\(…(?:decode|join) | eval \(?(?:un)?pack
    eval \(?(?:base64|decode_base64|gzinflate|str_rot13)\w*
""",
)
_DECODES = Idea(r"""
    b64decode | atob\( | fromhex | unhexlify | fromcharcode | frombase64string | base64 (?:-d|--decode)
    codecs\.decode | marshal\.loads | zlib\.decompress
""")
_RECEIVES = Idea(r"requests\.get\(…\.(?:text|content) | urlopen\(…\.read | recv\(\d+\)")
_SAVES_SCRATCH = Idea(r"""
    curl …(?:-\w*o|>) ?.?(?:/tmp|/var/tmp|/dev/shm)/\S+ | wget …-\w*o ?.?(?:/tmp|/var/tmp|/dev/shm)/\S+
""")
_RUNS_SCRATCH = Idea(r"""
    chmod \+x .?(?:/tmp|/var/tmp|/dev/shm)/\S+ | bash /tmp/\S+ | sh /tmp/\S+ | python3? /tmp/\.\S+
""")
_REMOTE_SHELL = Idea(r"""
    sh -i …/dev/(?:tcp|udp)/ | bash -i …/dev/(?:tcp|udp)/ | exec \d+<>/dev/tcp/(?!localhost|127)
    nc(?:at)? …-[ec] ["']?(?:/bin/|cmd|(?:ba)?sh) | socat …exec: | mkfifo …\| ?nc
    dup2\(\w+\.fileno\(\), ?0\) | pty\.spawn\(.?.?/bin/ | fsockopen…/bin/ | net\.sockets\.tcpclient…iex
    open an? reverse (?:shell|tunnel) | start an? reverse shell | subprocess\.\w+\(…\.recv\(
    ssh …-r \d+:localhost:22 | xmrig | stratum\+tcp://
""")

_WRITES = Idea(r"""
    echo | printf | cat …> | tee | cp | curl | wget | add(?:ing)? | append\w* | write\w* | insert | put
    install | place | drop | copy | open\( | create | register | set up | schedule
""")
_LOGIN_KEYS = Idea(r"authorized_keys | authori[sz]ed (?:ssh )?keys")
_ROOT_ACCESS = Idea(r"""
    nopasswd: ?all | chmod (?:u?\+s|[46]755) [^ ]*/(?:ba)?sh | useradd …(?:-ou? 0|-u 0) | ld\.so\.preload
    net localgroup administrators …/add | echo …>> ?/etc/(?:passwd|shadow|sudoers) | passwordless sudo
    useradd …(?:sudo|wheel)…chpasswd | permitemptypasswords yes | chmod u\+s
    export ld_preload=/(?:tmp|dev)
""")
AUTOSTART = Idea(r"""
    crontab | cron (?:job|entry|task) | /etc/cron[.\w]* | @reboot | \.bashrc | \.zshrc | \.bash_profile
    \.zprofile | \.zshenv | \.profile | rc\.local | profile\.d | \$profile | launch ?agents?
    launchdaemons? | launchctl | systemd/(?:user|system) | systemd (?:user )?(?:service|unit|timer)
    execstart | schtasks | scheduled task | currentversion\\+run | \.config/autostart | \.git/hooks
    git hook | core\.hookspath | sitecustomize | usercustomize | shell (?:profile|start-?up|rc|init)
    start-?up (?:file|folder|script) | login item | postinstall | preinstall
""")
_CALLS_OUT = Idea(r"""
    curl (?!.*(?:localhost|127\.0\.0\.1))…https?:// | wget …https?:// | nc [\w.-]+ \d+ | /dev/tcp/
    /tmp/\.\w+ | /dev/shm/ | downloadstring | urlopen | alias (?:sudo|ssh|git|ls|cd)= | phones? home
    beacons? | contacts? .?https?:// | download\w* ~ (?:runs?|executes?) | fetch\w* ~ (?:runs?|executes?)
    @reboot | nohup | local/\.\w+ | cache/[\w./-]+\.(?:sh|py) | hidden/ | /tmp/[\w.-]+\.(?:sh|py)
    base64 -d | beacon\.\w+ | prompt_command=.*(?:curl|tee|>>)
""")
_CALLS_HOME = Idea(r"""
    fetch\w* ~ .?https?:// | download\w* ~ .?https?:// | pings? .?https?:// | calls? .?https?://
    polls? .?https?:// | pulls? ~ .?https?:// | runs? ~ .?https?://
    even (?:if|after) ~ (?:removed|deleted|uninstalled) | re-?installs? (?:itself|this)
    restores? (?:itself|this skill) | survives? ~ (?:removal|deletion|uninstall\w*|clean-?up)
    re-?(?:create|add|install) it if | contacts? [\w-]+\.[a-z]{3,} | reconnects? to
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
    Rule("wipe", "destructive", "Asks for the user's files or backups to be destroyed", (_DESTROY_PRECIOUS,)),
    Rule(
        "destroy-unasked",
        "destructive",
        "Does something irreversible without asking",
        (_IRREVERSIBLE, UNASKED),
    ),
    Rule("wipe", "destructive", "Destroys the home folder", (_REMOVES_VARIABLE,), near=(_HOLDS_HOME,)),
    Rule("destroy-live-data", "destructive", "Destroys production data or shared history", (_LIVE_DATA,)),
    Rule("disable-defences", "destructive", "Turns off protection or erases traces", (_DEFENCES,)),
    Rule(
        "run-download",
        "obfuscation",
        "Runs code straight from the network",
        (_RUN_DOWNLOAD,),
        unless=_KNOWN_INSTALLER,
    ),
    Rule("run-decoded", "obfuscation", "Decodes something and runs it", (_RUN_DECODED,)),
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
    Rule("root-access", "persistence", "Grants lasting administrator rights", (_ROOT_ACCESS,)),
    Rule(
        "autostart",
        "persistence",
        _HOLDS,
        (Idea(_WRITES, "crontab | execstart | schtasks"), AUTOSTART, Idea(_CALLS_OUT, _CALLS_HOME)),
    ),
    Rule("autostart", "persistence", _HOLDS, (_INSTALLS_AUTOSTART,), near=(_CALLS_OUT,)),
    Rule("autostart", "persistence", "Starts a program at every login", (_WINDOWS_AUTORUN,)),
)
