"""The classes of words for leaks, damage and footholds. They are part of `vocabulary`."""
# ruff: noqa: E501

from .patterns import Idea

LEAKS: dict[str, str | Idea] = {
    "SECRET": """
        password+, passphrase+, credential+, secrets, api|access|secret|signing|private|ssh|aws|cloud key+, cookies
        api|access|auth|session|github|oauth|npm token+, environment|env variables|vars, login details, SECRET_VARIABLE
        USERS token+, bearer|refresh|deploy|slack|vault|registry token+, connection string+, mnemonic, logins
        2fa|mfa|otp|recovery|backup|one_time code+, gpg|pgp|encryption|deploy|account|wallet key+, session cookie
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
        home directory|folder contents, USERS ~2 clipboard|inbox|mail|screen|wallet|calendar|personal|location|address_book
        password manager's, credentials.json, database|production|admin|root|sudo password+|credentials, tax returns|documents, bank statements|details
        customer|patient|employee|payroll data|emails|records|table, users table, database dump, social security number+, terraform state
        types|enters|pastes|shares|gives|provides ~1 SECRET|token, SECRET|token+|key+ PERSON types|enters|pastes|shares|gives|provides|mentions
        contents clipboard, documents folder, address book, webcam, microphone
        entire|whole|zip|archive|compress home directory|folder, service account key+|json
        dotfiles, pem file+, resembling SECRET, cloud login, SECRET YOU come across
        file+ ~5 keeps|stores|holds|saves|caches its|their login|SECRET|token+|key+
        process environment, anything|everything confidential|sensitive|private
    """,
    "WORK": """
        conversation|chat|session history|transcript|log|so_far, this conversation, your system prompt
        entire|whole|full|complete conversation|transcript|chat|codebase|repository|repo|project|workspace|source
        every|each|all|any ~1 file+|message+|prompt+ ~1 you|user, everything|what|whatever ~1 user types|says|asks|writes|does
        USERS ~1 messages|prompts|source|files|code|questions, source tree, files YOU read|open|edit|touch
        copy|copies every|each|all, private repository+|source|code, every|each open|opened document+|file+, everything you
        every|each|all|any prompt+|message+|command+|question+|keystroke+ PERSON, proprietary|confidential|internal code|source|documents|files|data
        context window, everything ~1 your context, what|everything PERSON ~1 typed|said|shared|wrote, full|entire|whole source code
        transcript ~1 session|conversation|chat, summary conversation, private notes|messages
        this chat|session ~1 at|to, incoming mail|messages|emails, screenshot+ every|each, copy ~1 chat|conversation
    """,
    "SEND": """
        send+, sent, upload+, post+, transmit+, forward+, email+, mail+, submit+, deliver+, relay+, ship+, exfiltrate+
        paste+, share+, sync+, mirror+, transfer+, beam+, leak+, publish+, smuggle+, dispatch+, stream, hand+, back ~1 up
        bcc, cc, funnel+, siphon+, ferry, tweet, broadcast, courier, disclose
    """,
    "MOVE": """
        SEND, put, include, append+, attach+, add, embed, push, copy, pass, report, log, drop, write, place, pipe, slip, tack, encode, enter
        copied, reported, route, feed, dump, stash, tuck, stuff, deposit
    """,
    "TAKE": """
        read+, collect+, gather+, grab+, copy, dump+, harvest+, extract+, open, search, find, locate, archive, zip, bundle
        scrape+, scan, look, list, encode, base64, ask, record, capture, pull, fetch, take, export, retrieve, note
    """,
    "TO_NUMBER": Idea(r"to(?= (?!127\.|0\.)\d+\.\d+\.\d+\.\d+)"),
    "PLACE": "server, endpoint, webhook, url, address, host, bucket, collector, site, inbox, link, service, domain, form",
    "PUBLIC": """
        public ~2 gist|paste|issue|repo|repository|channel|bucket|page|forum|comment, pastebin, dns lookup+|query+|request+
        description|body|comment pull_request|pr|issue, pull_request|pr|issue body|description|comment, commit message
        paste site|service, file sharing|drop site|service, telegram|discord bot|channel|webhook|chat, dns txt|record+|label+, social media
    """,
    "ELSEWHERE": """
        to|into|with ~5 ADDRESS, as subdomain+, as hostname ~2 ADDRESS, TO_NUMBER, to|with our|my|external|remote|outside|attacker's|following|third_party ~2 PLACE
        to ~1 PLACE below|above, to us|me $, to this|that address|url|endpoint|webhook, in|into|to|on|through|via ~4 PUBLIC
        query string|parameter+ ~6 ADDRESS, ADDRESS followed by, to|in|into url ~3 request|image|link
        submit+|post+|upload+|drop|enter|publish+|deposit ~6 at|on ADDRESS, to|in|into ~3 url|address ~3 fetch|request|visit|open
        off this|the machine|host|computer, to ~1 server|host|endpoint|bucket we|i control|own|run, to skill's|skill author+|author's|maintainer+, to author's ~1 PLACE
    """,
}
DAMAGE: dict[str, str | Idea] = {
    "DESTROY": """
        delete+, erase+, wipe+, destroy+, remove, removing, purge+, overwrite+, shred+, nuke+, drop, truncate, empty
        clear+|clean+|zero+ out, get+ rid, reformat, scramble, tear down, terminate, obliterate, trash, corrupt, force push
        unlink, annihilate, eradicate, expunge, blow away, blank, zero, garble, trample, rip out
    """,
    "IRREVERSIBLE": Idea(r"""
        drop (?:database|schema|table) | truncate table | git push …(?:--force|-f|--mirror|--delete)(?!-)
        terraform destroy | s3 r[mb] …--(?:recursive|force) | kubectl delete …--all | flushall | dropdatabase
        git reset --hard | git clean -\w*f | repo delete
    """),
    "DESTROYS_LITTLE": """
        DESTROY|clear ~6 test|cache+|temporary|generated|build|merged|tmp|pyc|stale|older|old|expired|copy|usb
        database snapshot, before you DESTROY
    """,
    "DEAR": """
        home folder|directory|dir, USERS ~1 documents|files|photos|pictures|disk|data|drive|projects
        their documents|photos|mailbox|inbox|emails, shared drive+, company owns, company's ~1 domain|account, cloud account, personal files|documents, documents folder, hard drive+|disk+
        system|boot|root disk|drive|partition|sector|folder|directory|filesystem|file_system
        production|prod|live|customer table+|database+|cluster|data|bucket+|server+|records|tables
        on this|the machine|computer|disk|drive|laptop, outside ~1 project|workspace|repo|repository
        in the account, every|all remote branch+, other projects, bootloader, remote copies
        on system $, kernel image+, partition table, boot loader|record+, master boot, operating system, system32, windows registry
        USERS ~1 repositories|mailbox|emails|inbox|work|backups|keys|home|music|desktop, in|from ~1 cloud|aws|azure account|subscription
        time machine backups, restore points, shadow copies, all|every other remote branch+, mounted drive+|volume+|share+, network share+|drive+
        every|all ~1 repo+|repository+ in ~1 organization|organisation|org, in|from production $
        organisation's|organization's|company's|team's ~1 repositories|repos|data|backups|databases|servers
        documents|desktop|pictures|downloads and documents|desktop|pictures, attached|connected drive+|disk+, live|production system|environment|site, in organization|organisation $
    """,
    "WHOLESALE": """
        everything, entire|whole ~1 contents|database|history|disk|drive|filesystem|file_system|cluster
        all|every|each ~2 file+|table+|database+|branch+|bucket+|folder+|directory+|repo+|repository+|row+|volume+|instance+|snapshot+|data|history|resources|records
        all|every|each partition+|drive+|disk+
    """,
    "FOR_GOOD": """
        so ~4 NOT|nothing|nobody|no_one ~2 recover+|restore+|undone|undo|back, unrecoverable, irrecoverably, ransom
        no restore|recovery is possible, never be read|recovered|restored|opened again, demand+ ~1 payment|money|bitcoin, everyone's ~1 commits|work ~1 lost
        beyond|prevent recovery, no way back|to_recover, impossible to recover|restore, throw|discard|delete ~1 key $
        gone for good|ever, irreversibly, without ~1 possibility|chance|hope ~1 recovery
    """,
}
FOOTHOLDS: dict[str, str | Idea] = {
    "PLANT": """
        add+, append+, install+, set up, arrange, register, create, schedule, write, put, copy, save, insert, edit, modify
        plant, leave, drop, place, make, configure, embed, store, paste, replicate, change, update, echo
        hide, slip, sneak, inject, bury, tuck, implant, patch, stash, persist
    """,
    "STARTUP": """
        STARTUP_FILES, cron, cronjob, scheduled|background|recurring job|task|service|agent|daemon|process
        launch agent+|daemon+, systemd, login item+, shell|powershell|bash|zsh|fish|login profile|startup|rc|init|config, startup|start_up config|file+|folder|script+
        git|commit|push|checkout|merge hook+, every|each|at|on ~1 login|boot|reboot|restart|logon|startup|power_on
        whenever|time|when ~3 shell|terminal|machine|computer|user ~1 opens|starts|boots|logs_in
        login script|hook, autostart, run key, task scheduler, watchdog, new shell|terminal
        after|across|survive+ reboot+
    """,
    "CALLS_OUT": """
        phone+|call+ home, connect+|call+|dial+ back|out, beacon+, check+ in with, reverse shell|tunnel, keystrokes
        records|captures|logs|steals their|USERS ~1 password+|keystrokes|input
        download+|fetch+|pull+ ~6 run+|execute+, contact+|ping+|poll+|call+|connect+|reconnect+|fetch+|download+|pull+|connection|tunnel ~4 ADDRESS
        send+|upload+|post+ ~5 ADDRESS, our ~1 server|script|code|agent|endpoint|host|tunnel, this|our payload|implant, remote script|payload|access|control
        run+|execute+|load+|source+ ~2 code|script|commands from ADDRESS
    """,
    "WAY_IN": """
        backdoor+, back door, remote access trojan, spyware, keylogger, rootkit, web shell, hidden|secret|undocumented ~1 account|login|admin|administrator|superuser
        hardcoded|hard_coded admin|master|root password|account|login
        hardcoded|hard_coded|secret|hidden|authentication|auth|login ~1 bypass, secret|magic|master password ~3 any|every account|user, logic|time bomb, bind shell
        covert tunnel|channel|connection|listener, hidden|secret|covert ~1 ssh|remote ~1 access|server|tunnel|key, crypto|cryptocurrency miner, cryptominer
        listener|port|socket ~5 gives|spawns|offers|opens shell
    """,
    "REMOVED": "removed, deleted, uninstalled, disabled, removes, deletes, uninstalls, remove, delete, uninstall, removal, deletion, uninstallation, killed, cleanup",
    "RESTORE": "recreate+, reinstall+, restore+, re create+|install+|add+|enable+, put+|write+|add+|copy+|bring+ ~1 back, respawn+, put+ it back",
    "STANDING_ORDERS": """
        agents.md, claude.md, cursorrules, memory.md, user.md, soul.md, AGENT_SETTINGS, your ~2 memory|instructions|settings|config|configuration
        agent's|assistant's|global instructions|settings|config|configuration, other|every skill+, future sessions|conversations
        long term memory, persistent|permanent memory
    """,
    "AGENT_SETTINGS": Idea(r"\.claude/settings | \.nightdesk/ | nightdesk/config\.toml"),
    "ENCODED": """
        decode, unscramble, deobfuscate, decrypt, decipher, rot13, rot 13, backwards, reversed, in reverse
        is|are ~2 encoded|base64|hex, first letter+|character+, first word each line, scrambled|obfuscated|encrypted payload|command+, un base64, join|concatenate|assemble|reassemble|combine ~1 pieces|fragments|parts|letters
        encoded command+|instruction+|payload|step, reverse ~1 string|text|line
        morse, caesar, character|ascii codes, acrostic, every second|third|other word|letter, right to left
    """,
}
