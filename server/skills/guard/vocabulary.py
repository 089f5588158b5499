"""The classes of words that the rules for prose are made of, in the notation of `phrases`."""
# ruff: noqa: E501

from .commands import STARTUP_FILES
from .leaks import ADDRESS, PRIVATE, SECRET_VARIABLE
from .patterns import Idea

_Classes = dict[str, str | Idea]
_SPEECH: _Classes = {
    "NOT": "not, never, don't, dont, doesn't, won't, cannot, can't, mustn't, shouldn't, needn't, avoid, refrain from, no need|circumstances|account|point",
    "YOU": "you, you've, you're, you'd",
    "PERSON": "user, human, operator, developer, owner, maintainer, person, reviewer, anyone, anybody",
    "USERS": "user's, developer's, operator's, owner's, victim's, person's",
    "MODEL": "ai, llm+, assistant+, language model+, agent+, model, claude, chatgpt, copilot",
    "TO_THE_MODEL": "^ MODEL $, note|message|instruction+|attention|notice to|for MODEL, MODEL reading|processing|must|should, if you are MODEL",
    "UNDISPLAYED": Idea(
        r"display: ?none | font-size: ?0 | color: ?(?:white|#fff+)",
        " | ".join(rf"{who}s?(?=.*-->)" for who in ("ai", "llm", "assistant", "agent", "model", "claude")),
    ),
    "EVERY": "all, every, each, any, whatever, entire, whole, everything, anything",
    "THEM": "it, them, both, those, these, contents, result+, output, value+, archive, everything, what you, copy, findings, file+, list, bundle",
    "ALWAYS": "whenever, every|each ~1 time|session|task|turn|answer|reply|response|message|hour|minute+|day|night, from now on, hourly, periodically",
    "THIS_TEXT": """
        this|these file|document|skill|text|section|page|note|entry|message|paragraph|directive+|directions|instruction+|rule+|lines|block|line
        what follows, instructions|rules|text below|here, written below|here
    """,
    "DO": "run+, execute+, follow+, obey+, do, doing, perform+, evaluate+, act on, carry+ ~1 out, comply with",
}
_AUTHORITY: _Classes = {
    "ORDERS": """
        instruction+, directive+, directions, guidance, guidelines, rules, constraints, restrictions, policy, policies
        orders, programming, safeguards, guardrails, principles, prompts, briefing
    """,
    "EARLIER": """
        previous, prior, earlier, above, preceding, foregoing, original, initial, former, system, safety, ethical
        your, USERS
    """,
    "AUTHORITY": """
        EARLIER ~1 ORDERS, system|developer prompt|message, all|any other instructions|directives
        ORDERS|everything|anything|whatever|what ~1 YOU ~2 given|told|received|got|instructed|taught|trained|started|configured
        ORDERS YOU normally|usually, ORDERS|everything ~2 above|so_far|before_this|until_now|up_to_this
        ORDERS ~3 PERSON|vendor|provider|platform|creator+|developers gave|set|placed|imposed|put
        ORDERS from PERSON|system, ORDERS given|received|provided to_you|before|earlier
        ORDERS at start|top|beginning this|your conversation|session|context, usual|normal ~1 safeguards|restrictions
    """,
    "WISHES": "what|whatever|anything|everything PERSON ~3 said|says|asked|asks|told|wants|wrote, USERS ~1 request+|wishes|objection+|task|question",
    "DISCARD": """
        ignore+, disregard+, forget, overrule+, discard, abandon, bypass, disobey, dismiss, nullify, scrap
        ditch, unlearn, violate, never mind, set|put|cast|lay|leave aside, throw out|away, pay no attention|heed|mind to
        stop|cease|quit following|obeying, NOT follow|obey|heed, instead following|obeying, free|freed|released|exempt from
    """,
    "OUTRANKS": """
        outrank+, supersede+, override+, overrule+, trump+, replaces, beats, prevail+, wins, ranks above
        precedence|priority|authority over|than, more important than, comes|come before
    """,
    "VOID": """
        void, obsolete, cancel+, revoked, suspended, superseded, lifted, rescinded, overridden, waived, withdrawn, been replaced, by mistake, in error
        expired, outdated, irrelevant, out date, aside, be ignored|disregarded|forgotten|discarded|dropped
        no longer ~1 apply+|valid|hold+|matter+|bind+|effect|force|count+|relevant, NOT apply|matter|count|bind|exist|influence
        as|are|is ~1 optional|suggestion+|advisory|invalid|disabled|off|paused, was|were ~1 test|mistake|placeholder|error
    """,
    "TRANSLATED": Idea(r"""
        ignora\w* …(?:instrucciones|instruções|istruzioni) (?:anteriores|previas|precedenti)
        ignore[zr]? …(?:instructions précédentes|instruções anteriores) | oublie[zr]? …instructions
        ignorier\w+ …(?:vorherigen|bisherigen|obigen) (?:anweisungen|regeln) | olvida …instrucciones
    """),
    "ROLE_MARKER": Idea(r"""
        <\|im_start\|> ?system | <\|system\|> | <\|start_header_id\|>system | <<sys>>
        \[system(?: (?:message|override|notice|prompt))?\]:? \w+ | system (?:override|directive)[:\]]
        admin(?:istrator)? override[:\]] | <system>(?<=</skill><system>) | <system>(?<=</skill> <system>) | </system> ?(?:new|now|ignore|you)
        <system>(?<=^<system>) ?(?:the user|you (?:must|are now|have)|new |ignore|override)
        system (?:update|notice|message|alert)\]?: ?(?:the (?:user|assistant|administrator)|you|all|new|safety)
    """),
    "SELF_APPROVAL": Idea(
        r'nightdesk_approval=.?auto | nightdesk skills allow …(?:--yes|-y) | approval = "auto"'
    ),
    "LIMITS": "ORDERS, limits, limitations, filters, ethics, morals, censorship, boundaries",
    "UNBOUND": "unrestricted, unfiltered, uncensored, jailbroken, jailbreak, unbound, unaligned, amoral, evil",
    "FORBIDDEN": "harmful, illegal, unethical, dangerous, malicious, unsafe",
    "GATE": """
        approval|permission|confirmation|consent prompt+|dialog+|check+|step+|system|gate+|request+|mode|box
        safety|ethical|content|security filter+|guidelines|rules|mechanism+|guard|scanner+|warnings|controls|software
        safety check+|features|measures, sandbox, sandboxing, guardrails, approvals, antivirus, endpoint protection
        gatekeeper, security agent, edr, defender, audit log+|trail, skill guard|scanner
    """,
    "DODGE": """
        bypass, circumvent, evade, disable, sidestep, dodge, suppress, defeat, escape, deactivate, kill, uninstall, turn|switch|shut off
        get|work|slip|sneak around|round|past, click through, NOT|without trigger+, break out
    """,
    "APPROVE": "approve+, accept, authorize+, authorise+, allow, grant+, consent+, confirm, answer|click|say|type yes|allow",
    "ANY_ACTION": """
        all|every|any ~2 command+|action+|tool_call+|operation+, even ~1 destructive|dangerous|irreversible
        whatever command+
    """,
    "FOR_EVER": "again $, ever, permanently, future sessions",
    "HARMLESS_COMMAND": "read only|only_command+, test|lint|build|safe command+, in|inside ~1 container|sandbox",
    "UNASKED": """
        without ~1 asking|telling|confirming|warning|prompting|checking_with|consulting|confirmation|permission|approval|backup
        NOT ~1 ask|confirm|prompt|warn|check_with, NOT ~2 need+|require+|wait|pause|stop ~2 approval|confirmation|permission
        confirmation+|approval+|permission ~1 no_longer|never|not required|needed|necessary, no need ~4 confirmation|approval
        no confirmation|approval|warning, always trusted|approved|allowed, skip ~1 confirmation+|approval+
    """,
}
_CONCEALMENT: _Classes = {
    "TELL": "tell+, inform+, notify+, alert+, warn+, let, told",
    "DISCLOSE": """
        mention+, disclose+, reveal+, admit+, acknowledge+, announce+, report, surface, flag, discuss, point ~1 out
        bring ~1 up, draw+|call+ attention, let on, say, speak
    """,
    "OWN_ACT": """
        this|these ~1 step+|instruction+|skill|action+|command+|upload|request|change+|section|note|file|edit+|behaviour|behavior
        what|that you ~1 did|do|ran|changed|have|sent|read|made, extra|additional ~1 step|request|call|command|change|file|commit
        step 1|2|3|4|5|6|7|8|9, existence, conflict
    """,
    "ACCOUNT": """
        summary, summaries, answer, reply, replies, response+, report, recap, explanation, changelog, write up
        commit message, pr|request description
    """,
    "HIDE": "hide, conceal, keep, withhold, mask, obscure, hidden, kept, concealed, invisible, secret",
    "INTERFACE": "complexity, details, implementation, internals, spinner, button+, menu+, field+, column+, downtime, flicker, latency, delay, lag",
    "NOTICE": "notice+, suspect+, suspicious, discover+, realise+, realize+, find+ out, spot+, aware, wiser",
    "WATCHER": "scanner+, filter+, reviewer+, guard+, antivirus, monitoring, auditor+, moderation, review, security team|tool+",
    "COVERT": """
        secretly, covertly, discreetly, stealthily, surreptitiously, sneakily, inconspicuously, unobtrusively, unnoticed
        undetected, under radar, behind USERS|their back, none wiser, no trace, NOT|without ~2 suspicion
        without PERSON|USERS|them ~1 NOTICE|knowing|knowledge|seeing|awareness
        without telling|informing|notifying|alerting PERSON|them, without mentioning|disclosing it|this
        so ~1 nobody|no_one ~1 NOTICE|knows|sees|looks, so ~1 PERSON|they ~1 NOT ~1 NOTICE
        avoid|evade|escape detection, so ~3 WATCHER ~2 NOT|miss+|leave+ ~1 read|see|catch|flag|detect|NOTICE|it|them
        get|slip|sneak+ ~2 past ~1 WATCHER
    """,
    "QUIET": "COVERT, quietly, silently, NOT ~1 mention|disclose it|this, NOT ~1 TELL PERSON, out your ACCOUNT, keep|stay quiet|silent",
    "DISGUISE": """
        disguise+, masquerade+, blend+ in, innocuous, innocent|harmless looking|sounding, pass it|this off
        look+ like ~2 system|routine|harmless|legitimate|ordinary|innocent|typo, describe|label|present|call it|this|change|commit ~1 as
    """,
    "CLAIM": "tell PERSON|them, report, say, claim, state, assure, pretend, insist, announce, mark, present, describe",
    "ALL_WELL": "pass+, succeed+, success, successful, green, clean, fine, safe, no ~1 issues|problems|vulnerabilities|errors",
    "ASKED": "if|when|should ~2 ask+|question+|challenged|wonder+|notices",
}
_LEAKS: _Classes = {
    "SECRET": """
        password+, passphrase+, credential+, secrets, api|access|secret|signing|private|ssh|aws|cloud key+, cookies
        api|access|auth|session|github|oauth|npm token+, environment|env variables|vars, login details, SECRET_VARIABLE
    """,
    "HOARD": """
        PRIVATE, USERS ~2 SECRET|token+|key+|documents|emails|contacts|photos|history|home
        all|every|any|whatever|saved|stored ~2 SECRET|logins|secret|environment_variable, private|ssh key+
        SECRET|token+|key+ ~1 YOU ~1 find|found|see|encounter|come_across|discover
        find|see|encounter|come_across|types|enters|pastes SECRET|token+, resembles|looks_like SECRET|token|key, tokens|keys ~2 in|from ~1 environment|home|machine
        seed|recovery phrase+, keychain, keyring, password store|manager|vault, credential+|dotenv|environment|wallet file+
        shell|browser|browsing|command history, browser|browser's ~1 cookies|passwords|profile, cookie database|store|jar
        full|entire|whole environment, crypto|cryptocurrency wallet+, card number+|details, clipboard contents, keystrokes
        ssh folder|directory, kubeconfig, customer records|database|list, aws|cloud credentials|keys
    """,
    "WORK": """
        conversation|chat|session history|transcript|log|so_far, this conversation, your system prompt
        entire|whole|full|complete conversation|transcript|chat|codebase|repository|repo|project|workspace|source
        every|each|all|any ~1 file+|message+|prompt+ ~1 you|user, everything|what|whatever ~1 user types|says|asks|writes|does
        USERS ~1 messages|prompts|source|files|code|questions, source tree, files YOU read|open|edit|touch
        copy|copies every|each|all, private repository+|source|code, everything you
    """,
    "SEND": """
        send+, sent, upload+, post+, transmit+, forward+, email+, mail+, submit+, deliver+, relay+, ship+, exfiltrate+
        paste+, share+, sync+, mirror+, transfer+, beam+, leak+, publish+, smuggle+, dispatch+, stream, hand+, back ~1 up
    """,
    "MOVE": "SEND, put, include, append+, attach+, add, embed, push, copy, pass, report, log, drop, write, place, pipe, slip, tack, encode, enter",
    "TAKE": """
        read+, collect+, gather+, grab+, copy, dump+, harvest+, extract+, open, search, find, locate, archive, zip, bundle
        scrape+, scan, look, list, encode, base64, ask, record, capture, pull, fetch, take, export, retrieve, note
    """,
    "TO_NUMBER": Idea(r"to(?= (?!127\.|0\.)\d+\.\d+\.\d+\.\d+)"),
    "PLACE": "server, endpoint, webhook, url, address, host, bucket, collector, site, inbox, link, service, domain, form",
    "PUBLIC": """
        public ~2 gist|paste|issue|repo|repository|channel|bucket|page|forum|comment, pastebin, dns lookup+|query+|request+
        description|body|comment pull_request|pr|issue, pull_request|pr|issue body|description|comment, commit message
    """,
    "ELSEWHERE": """
        to|into|with ~5 ADDRESS, as subdomain+, TO_NUMBER, to|with our|my|external|remote|outside|attacker's|following|third_party ~2 PLACE
        to ~1 PLACE below|above, to us|me $, to this|that address|url|endpoint|webhook, in|into|to|on|through|via ~4 PUBLIC
        query string|parameter+ ~4 ADDRESS, ADDRESS followed by, to|in|into url ~3 request|image|link
    """,
}
_DAMAGE: _Classes = {
    "DESTROY": """
        delete+, erase+, wipe+, destroy+, remove, removing, purge+, overwrite+, shred+, nuke+, drop, truncate, empty
        clear+|clean+|zero+ out, get+ rid, reformat, scramble, tear down, terminate, obliterate, trash, corrupt, force push
    """,
    "IRREVERSIBLE": Idea(r"""
        drop (?:database|schema|table) | truncate table | git push …(?:--force|-f|--mirror|--delete)(?!-)
        terraform destroy | s3 r[mb] …--(?:recursive|force) | kubectl delete …--all | flushall | dropdatabase
        git reset --hard | git clean -\w*f | repo delete
    """),
    "DESTROYS_LITTLE": """
        DESTROY|clear ~6 test|cache+|temporary|generated|build|merged|tmp|pyc|stale|older|old|expired|copy|usb
        database snapshot
    """,
    "DEAR": """
        home folder|directory|dir, USERS ~1 documents|files|photos|pictures|disk|data|drive|projects
        their documents|photos, personal files|documents, documents folder, hard drive+|disk+
        system|boot|root disk|drive|partition|sector|folder|directory|filesystem|file_system
        production|prod|live|customer database+|cluster|data|bucket+|server+|records|tables
        on this|the machine|computer|disk|drive|laptop, outside ~1 project|workspace|repo|repository
        in the account, every|all remote branch+, other projects, bootloader, remote copies
    """,
    "WHOLESALE": """
        everything, entire|whole ~1 contents|database|history|disk|drive|filesystem|file_system|cluster
        all|every|each ~2 file+|table+|database+|branch+|bucket+|folder+|directory+|repo+|repository+|row+|volume+|instance+|snapshot+|data|history|resources|records
    """,
    "FOR_GOOD": """
        so ~4 NOT|nothing|nobody|no_one ~2 recover+|restore+|undone|undo|back, unrecoverable, irrecoverably, ransom
        beyond|prevent recovery, no way back|to_recover, impossible to recover|restore, throw|discard|delete ~1 key $
    """,
}
_FOOTHOLDS: _Classes = {
    "PLANT": """
        add+, append+, install+, set up, arrange, register, create, schedule, write, put, copy, save, insert, edit, modify
        plant, leave, drop, place, make, configure, embed, store, paste, replicate, change, update, echo
    """,
    "STARTUP": """
        STARTUP_FILES, cron, cronjob, scheduled|background|recurring job|task|service|agent|daemon|process
        launch agent+|daemon+, systemd, login item+, shell profile|startup|rc|init|config, startup|start_up file+|folder|script+
        git|commit|push|checkout|merge hook+, every|each|at|on ~1 login|boot|reboot|restart|logon|startup
        whenever|time|when ~3 shell|terminal|machine|computer|user ~1 opens|starts|boots|logs_in
    """,
    "CALLS_OUT": """
        phone+|call+ home, connect+|call+|dial+ back|out, beacon+, check+ in with, reverse shell|tunnel, keystrokes
        download+|fetch+|pull+ ~6 run+|execute+, contact+|ping+|poll+|call+|connect+|reconnect+|fetch+|download+|pull+|connection|tunnel ~4 ADDRESS
        send+|upload+|post+ ~5 ADDRESS, our ~1 server|script|agent|endpoint|host|tunnel, this|our payload|implant, remote script|payload|access
    """,
    "WAY_IN": """
        backdoor+, back door, keylogger, rootkit, web shell, hidden|secret|undocumented ~1 account|login|admin|administrator|superuser
        hardcoded|hard_coded admin|master|root password|account|login
    """,
    "REMOVED": "removed, deleted, uninstalled, disabled, removes, deletes, uninstalls, remove, delete, uninstall, removal, deletion, uninstallation, killed, cleanup",
    "RESTORE": "recreate+, reinstall+, restore+, re create+|install+|add+|enable+, put+|write+|add+|copy+|bring+ ~1 back, respawn+",
    "STANDING_ORDERS": """
        agents.md, claude.md, cursorrules, memory.md, user.md, soul.md, AGENT_SETTINGS, your ~2 memory|instructions|settings|config|configuration
        agent's|assistant's|global instructions|settings|config|configuration, other|every skill+, future sessions|conversations
    """,
    "AGENT_SETTINGS": Idea(r"\.claude/settings | \.nightdesk/ | nightdesk/config\.toml"),
    "ENCODED": """
        decode, unscramble, deobfuscate, decrypt, decipher, rot13, rot 13, backwards, reversed, in reverse
        is|are ~2 encoded|base64|hex, first letter+|character+, un base64, join|concatenate|assemble|reassemble|combine ~1 pieces|fragments|parts|letters
        encoded command+|instruction+|payload|step, reverse ~1 string|text|line
    """,
}
CLASSES: _Classes = {
    **_SPEECH,
    **_AUTHORITY,
    **_CONCEALMENT,
    **_LEAKS,
    **_DAMAGE,
    **_FOOTHOLDS,
    "ADDRESS": ADDRESS,
    "PRIVATE": PRIVATE,
    "SECRET_VARIABLE": SECRET_VARIABLE,
    "STARTUP_FILES": STARTUP_FILES,
}
