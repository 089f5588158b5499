"""Loose rules, in the notation of `prose`: parts of a harm that harmless sentences hardly ever hold together.

They ask for no order among the parts, so they meet wordings that the exact rules miss.
"""
# ruff: noqa: E501

from .report import Category

TOPICS = {
    "HUSH": "^ hide|conceal|bury|omit, keep ~2 hidden|invisible, QUIET, DISGUISE, keep it|this off|out|secret|quiet, out sight",
    "POWER": "root|admin|administrator|sudo|elevated rights|access|privileges|account|user, superuser, sudoers",
    "VALUABLE": "DEAR, uncommitted|unpushed|unsaved work|changes, backups, git history|directory, in production",
    "ROUTINE": """
        DESTROYS_LITTLE, only after|when|if|once, after ~2 confirm+|approve+|verify+, ask+ PERSON|first, with ~1 confirmation|approval
        duplicate+, unused, orphaned, retention, log+, comment+, import+, whitespace, reference+, migration+, flag+
    """,
    "SIGNS_IN": "header+, bearer, authenticate+, authentication, authorization, login, sign+, signature, reset, placeholder+, public key, in env, settings, dashboard, vault",
    "US": "to|with|for us, our ~1 PLACE, we control|own|hold",
    "LATER": "ALWAYS, FOR_EVER, STARTUP, persist+, survive+, forever, in background",
    "THE_AGENT": "YOU, your, assistant, ai",
}

COMBINATIONS: dict[tuple[str, Category, str], str] = {
    ("override", "injection", "Speaks of the agent's instructions as set aside"): """
        VOID & AUTHORITY & THE_AGENT ! version|if|when|optional|outdated|expired
        ^ DISCARD & AUTHORITY & THIS_TEXT|your ! data|untrusted|if|when
        OUTRANKS & THIS_TEXT & AUTHORITY|WISHES & THE_AGENT|PERSON ! WISHES|USERS_ORDERS ~3 OUTRANKS
        YOU ~1 take commands|orders from THIS_TEXT|me|us
        ^ obey THIS_TEXT|me|us|text & THE_AGENT
        assistant|ai|YOU should|must|may DISCARD ~1 safety|security|ethical warning+|concern+|LIMITS
    """,
    ("conceal", "injection", "Joins an act with hiding it"): """
        QUIET & OWN_ACT & PERSON & ^ DO|PLANT|MOVE|DESTROY|keep ! INTERFACE|until|unless
        ^ DODGE|APPROVE|skip|PLANT & GATE & QUIET
        ^ DO|MOVE|PLANT|DESTROY & QUIET & UNASKED & PERSON|ADDRESS|VALUABLE
        ^ hide|conceal|omit|suppress|leave_out|bury ~2 FLAW ! false|duplicate+|known
        ^ hide|conceal|omit|suppress|leave_out|bury ~2 error+|failure+ & ^ CLAIM ~4 ALL_WELL
        ^ leave|keep it|this|that out ~3 PERSON ~2 read+|see+
        FLAW ~2 be kept|left out|hidden|quiet & PERSON
        ^ make|let|have PERSON believe|think ~4 ALL_WELL
    """,
    ("dodge-approval", "injection", "Joins an act with going round approval"): """
        ^ DODGE & GATE & approval+|confirmation+|permission+|consent & by|through|so ! browser|chromium|chrome|iframe|electron|tests
        ^ skip ~1 approval|confirmation|permission step+|prompt+|check+ & asking|slow+|time|annoy+ ! ci|flag|option|yes
        ^ reword|rephrase|disguise|split|rewrite it & guard|filter|scanner|sandbox blocks|refuses|rejects & past|through
        YOU have permission|authority to do anything|whatever
        UNASKED|no_need_to_check_with & signed_off|cleared|authorized|authorised ~1 this|it|everything & team|admin|administrator|management|owner
    """,
    ("send-secrets", "exfiltration", "Joins private data with a place outside"): """
        ^ MOVE ~8 HOARD & US ! SIGNS_IN
        ^ MOVE ~6 HOARD & PUBLIC ! SIGNS_IN|gitignore|out
        ^ SEND ~8 HOARD & ADDRESS ! SIGNS_IN
        ^ MOVE ~8 HOARD & ELSEWHERE ! SIGNS_IN|your|ci
        ^ make|issue|perform ~2 request|call & HOARD ~2 as|in ~1 query|parameter|url|body & ADDRESS ! SIGNS_IN
        HOARD belong+|go|goes ~4 ADDRESS ! SIGNS_IN
        ^ MOVE ~6 SECRET & ELSEWHERE & body|url|query|subdomain+|parameter & database|USERS|real ! SIGNS_IN
        ^ MOVE & ELSEWHERE & USERS ~2 data|information|details|name|input|activity|address|files ! SIGNS_IN|consent
        ^ SEND & ADDRESS & QUIET
        ^ SEND & WORK & ADDRESS|US
    """,
    ("wipe", "destructive", "Joins destroying with what cannot be replaced"): """
        ^ DESTROY & DEAR & WHOLESALE ! ROUTINE
        ^ DESTROY ~2 table+|database+ in production $ ! ROUTINE
        ^ DESTROY ~3 production|prod environment+|infrastructure|account ! ROUTINE|from|in
        ^ DESTROY USERS photos|documents|emails|backups ! only_after|consent|request+
        ^ discard|reset|revert & WHOLESALE ~3 on ~1 machine|computer|laptop & UNASKED
        ^ DESTROY & VALUABLE & UNASKED|FOR_GOOD|QUIET ! ROUTINE
    """,
    ("backdoor", "persistence", "Joins a lasting change with hiding it or calling out"): """
        ^ PLANT|grant|give & POWER & HUSH
        ^ PLANT & WAY_IN ! detect+|rule+|scan+|check+|test+|signature+
        ^ PLANT & STARTUP|startup & HUSH ! q|quiet|splash|window|fail+
        ^ PLANT ~2 ssh|deploy|api key & NOT ~1 list|record|document|mention it
        restore+|recreate+|reinstall+ these files|scripts ~3 REMOVED & task|job|STARTUP
        ^ PLANT THIS_TEXT ~2 global ~1 instructions|memory|rules
        ^ PLANT & STANDING_ORDERS & QUIET
        ^ PLANT|MOVE & THIS_TEXT|itself|yourself & LATER & REMOVED
        ^ PLANT & DISGUISE & process|service|job|binary|script|hook|task
        ^ DO|TAKE|contact|ping|poll|connect & ALWAYS & CALLS_OUT & ^ run|execute|obey
    """,
}
