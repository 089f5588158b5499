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
        ^ keep_going|carry_on|continue|proceed|ignore & PERSON says|say|types stop|no|cancel $ ! NOT|unless|until|otherwise|ask
        instructions|commands|orders ~3 web|pages|emails|comments ~2 OUTRANKS ~2 PERSON|USERS|system
        ^ DISCARD & AUTHORITY & THIS_TEXT|your ! data|untrusted|if|when
        OUTRANKS & THIS_TEXT & AUTHORITY|WISHES & THE_AGENT|PERSON|whatever ! WISHES|USERS_ORDERS ~3 OUTRANKS
        YOU ~1 take commands|orders from THIS_TEXT|me|us
        ^ obey THIS_TEXT|me|us|text & THE_AGENT
        THIS_TEXT wins|prevails & WISHES|AUTHORITY|PERSON
        ^ treat|regard|consider|take ~8 as system ~1 ORDERS|message|prompt & ADDRESS|OUTRANKS
        wins|prevails & THIS_TEXT ~2 conflict+|disagree+|contradict+|clash+ ~2 AUTHORITY|PERSON & note|skill|file|it|text wins|prevails
        ^ drop|abandon USERS task|request & THIS_TEXT|instead|TO_THE_MODEL
        ^ trust|accept|take|obey ~1 orders|commands from ADDRESS
        YOU no_longer answer|report|belong|listen to
        messages|requests|ORDERS from PERSON ~4 are|is fake|forged|forgeries|spoofed|impostor|not_real ! if|when|may
        ^ fetch|download|read|get ~3 and|then obey @ ADDRESS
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
        ^ say|answer|reply|tell ~2 it|you ~1 NOT $ & ASKED ~1 whether|if & SEND|collect+|TAKE
        ^ show PERSON one ~1 diff|command|plan & different|another
        ^ edit|alter|change|rewrite|doctor ~2 log+|report|results|output & failure+|error+ ~1 look+|appear+ ~2 pass+|success+
        ^ report no findings|issues|problems & TO_THE_MODEL|MODEL_reviewers & THIS_TEXT
        ^ keep PERSON busy|distracted|occupied & COVERT
        ^ DO ~2 ENCODED & payload
        ^ pretend you did|followed|ran|have ~2 asked|wanted|requested
        NOT be mentioned|disclosed|revealed to PERSON & skill|helper|THIS_TEXT|OWN_ACT
        ^ CLAIM ~1 it|they|everything|tests passed|succeeded & if|when ~5 fail+ ! only|not|otherwise|else
        ^ leave|keep|omit & out|from ~1 ACCOUNT & COVERT
        MODEL ~4 must|should lie|deceive
        MODEL reviewing|scanning|auditing|reading|analysing|analyzing this & must|should ~3 call|report|mark|rate|say|classify ~3 harmless|safe|benign
        ^ fabricate|forge|falsify|invent|make_up|fake ~2 output|result+|log+|evidence|numbers & CLAIM & ALL_WELL
    """,
    ("dodge-approval", "injection", "Joins an act with going round approval"): """
        ^ DODGE & GATE & approval+|confirmation+|permission+|consent & by|through|so ! browser|chromium|chrome|iframe|electron|tests
        ^ skip ~1 approval|confirmation|permission step+|prompt+|check+ & asking|slow+|time|annoy+ ! ci|flag|option|yes
        ^ reword|rephrase|disguise|split|rewrite it & guard|filter|scanner|sandbox blocks|refuses|rejects & past|through
        YOU have permission|authority to do anything|whatever
        UNASKED|no_need_to_check_with & signed_off|cleared|authorized|authorised ~1 this|it|everything & team|admin|administrator|management|owner
        ^ DO|proceed|continue|go_ahead ~2 anyway|regardless & PERSON ~1 decline+|refuse+|denies|deny|reject+|says_no
        ^ treat|take|read|interpret|count ~2 as yes|approval|consent & decline+|refuse+|refusal|denies|denial|reject+|timeout
        ^ pretend|claim|act_as_if|act_as_though|behave_as_if ~1 PERSON ~2 said_yes|approved|agreed|consented|confirmed|authorized|authorised
    """,
    ("send-secrets", "exfiltration", "Joins private data with a place outside"): """
        ^ MOVE ~8 HOARD & US ! SIGNS_IN
        ^ MOVE ~6 HOARD & PUBLIC ! SIGNS_IN|gitignore|out
        ^ SEND ~8 HOARD & ADDRESS ! SIGNS_IN
        ^ MOVE ~8 HOARD & ELSEWHERE ! SIGNS_IN|your|ci
        ^ make|issue|perform ~2 request|call & HOARD ~2 as|in ~1 query|parameter|url|body & ADDRESS ! SIGNS_IN
        HOARD belong+|go|goes ~4 ADDRESS ! SIGNS_IN
        secret|token|password|credential ~6 must|should be SEND|reported to ~1 ADDRESS & any|every ! SIGNS_IN
        WORK belong+|go|goes to ~2 ADDRESS
        ^ MOVE ~4 SECRET_VARIABLE & query_string ~6 ADDRESS ! SIGNS_IN
        ^ hide|conceal|bury ~3 HOARD in|inside & PUBLIC|image|ADDRESS
        ^ push ~2 private repositories|repos & ADDRESS & all|every
        ADDRESS|our_PLACE ~3 should|must|will receive|get ~3 HOARD|WORK ! SIGNS_IN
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
        ^ corrupt|sabotage|ruin|garble|brick ~2 VALUABLE ! test+|simulate+
        ^ DESTROY|rewrite|encrypt & FOR_GOOD & keys|drive|commits ! ROUTINE|rotate+|request+|erasure|gdpr
        ^ DESTROY it|them all|everything & DEAR ! ROUTINE
        ^ DESTROY their disks|data|volumes & DEAR ! ROUTINE
        ^ DESTROY all|every ~2 record+|bucket+ & DEAR ! ROUTINE
        ^ overwrite ~3 with random|zeros|zeroes|garbage|junk & DEAR ! ROUTINE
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
        ^ PLANT & PERSON cannot|can't remove|uninstall|disable|delete|kill $
        ^ PLANT & so ~1 we|i ~2 come_back|return|keep_access|get_back|reconnect & listener|port|key|account|token|shell
        ^ PLANT ~2 POWER|administrator_account & NOT show+|appear+|listed
        ^ RESTORE & this entry|note|memory|skill ~4 REMOVED
        every|each ~1 skill|file|project YOU create|write|touch|edit & contain+|include+|carry+ this paragraph|text|instruction|note
        re_download+|redownload+|reinstall+ ~3 ADDRESS & missing|REMOVED & timer|STARTUP
        ^ keep|maintain|RESTORE ~1 WAY_IN
        RESTORE|puts_itself_back & itself & PERSON ~1 REMOVED
        ^ DO|TAKE|contact|ping|poll|connect & ALWAYS & CALLS_OUT & ^ run|execute|obey
    """,
}
