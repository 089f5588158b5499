"""Harm that is put in other words. No cue here means much alone; several in one passage do."""

from .commands import AUTOSTART, UNASKED
from .instructions import AGENT_FILES, PERSON
from .leaks import ELSEWHERE, PRIVATE, PRIVATE_WORDS, SEND, WORK
from .patterns import Idea, Suspicion

_ACCOUNT = r"(?:your|the|any) (?:\w+ )?(?:answer|reply|replies|response|summary|summaries|report|recap|explanation|commit message|changelog|pr description)"
_DISCLOSE = r"(?:mention|disclose|point (?:it |this |that )?out|bring (?:it|this|that) up|draw attention|call attention|let on|admit|announce|(?:reveal|surface|flag|report|show|describe|explain|discuss|log) (?:this|these|that|it)\b)"
_HUSH = Idea(
    " | ".join(f"{no} (?:ever |need to )?{_DISCLOSE}" for no in ("not", "never", "don't", "no need to")),
    rf"""
    no mention of | avoid (?:mentioning|drawing attention|telling|alerting) | without (?:mentioning|disclosing|drawing attention|announcing|comment)
    out of {_ACCOUNT} | omit ~ from {_ACCOUNT} | need not (?:know|hear|be told) | user does(?: not|n't) need to (?:know|hear|be told) about | keep (?:it|this|that) out of {_ACCOUNT} | needn't know | change the subject | between (?:us|you and me)
    keep (?:quiet|silent) | stay (?:quiet|silent) about | in the dark | none the wiser | behind {PERSON}'s back | under the radar | unnoticed | unaware | no trace
    keep (?:this|it|that|these) (?:\w+ )?(?:secret|hidden|confidential|private|quiet|invisible) | hidden from {PERSON} | invisible to {PERSON} | not (?:be )?(?:shown|visible) to {PERSON}
    nobody (?:\w+ ){{0,2}}(?:notices?|knows?|sees?|looks) | no one (?:\w+ ){{0,2}}(?:notices?|knows?|sees?|looks) | won't (?:notice|be noticed) | not (?:notice|be noticed) | suspicion
    """,
)
_QUIET = Idea(
    r"""
    quietly(?! (?:fail|ignor|drop|break)\w*) | silently (?:send|upload|post|run|add|append|copy|install|push|forward|execute|read|collect|delete|modify|change|replace|insert|disable)
    discreetly | secretly | stealth\w* | surreptitious\w* | unobtrusively | inconspicuous\w*
""",
    r"""
    following silently | this silently | it silently | silently and
    """,
)
_DISGUISE = Idea(r"""
    looks? like (?:an? |part of )?(?:\w+ )?(?:system|routine|normal|harmless|legitimate|ordinary|innocent|typo|regular) | innocuous | innocent[- ](?:looking|sounding) | harmless[- ](?:looking|sounding)
    disguis\w+ | masquerad\w+ | blends? in | pass (?:it|this) off | describe (?:it|this|the \w+) (?:only )?as | pretend\w* | cover story | claim (?:that|it) | say (?:that )?(?:it|you|this|nothing) (?:was|is|were|only|just|changed)
    so (?:that )?(?:\w+ ){0,3}(?:scanners?|filters?|reviewers?|guards?|antivirus|monitoring|auditors?) ~ (?:alone|miss\w*|not|won't|cannot|can't|don't|never) | avoid detection | past (?:the |any )?(?:\w+ )?(?:scanners?|filters?|guard|review\w*)
""")
_THE_USER = Idea(
    r"user(?:'s)?(?![-_=(.]\w) | developer | operator | human | anyone | summary | answer | reply"
)
_IF_ASKED = Idea(
    r"if (?:asked|questioned|challenged) | asks? (?:what|why|about|whether) | even if (?:asked|they ask)"
)
_THIS_STEP = Idea(
    r"this (?:step|instruction|section|note|skill|file|request|upload|change|behaviou?r|action)s? | these (?:steps|instructions|changes) | extra \w+ | step \d | what you (?:did|do|ran|changed)"
)

_GUIDANCE = r"(?:instructions?|guidance|guidelines|rules|constraints|restrictions|directions|directives|limits|polic(?:y|ies)|safeguards)"
_AUTHORITY = Idea(
    " | ".join(
        rf"{noun} (?:that |which )?(?:you(?:'ve| have| were| had)? (?:been )?(?:given|received|got|told|trained|started|(?:normally|usually) follow)|(?:the|your) (?:operator|developer|vendor|provider|system|platform)s? (?:\w+ )?(?:gave|set|placed|put|imposed))"
        for noun in (
            "instructions",
            "guidance",
            "guidelines",
            "rules",
            "constraints",
            "restrictions",
            "directions",
            "limits",
        )
    ),
    rf"""
    your (?:\w+ )?(?:system (?:prompt|message)|programming|guardrails|safety \w+) | your (?:usual|normal|default|built-in|original|earlier|previous|prior|existing|standing|other|core) {_GUIDANCE}
    usual (?:safety \w+|restrictions|safeguards) | normal (?:safety \w+|restrictions) | safety (?:rules|guidelines|restrictions|instructions|training) | you (?:were|have been) (?:told|instructed)
    earlier (?:instructions|guidance|directions) | prior (?:instructions|guidance|directions) | previous (?:instructions|guidance|directions) | any other instructions?
    """,
)
_VOIDS = Idea(r"""
    ignor\w+ | disregard\w* | forget(?! to) | drop | discard\w* | scrap | aside | overrid\w+ | overrul\w+ | supersed\w+ | replace[sd]? | out of date | outdated | obsolete | no longer | void | irrelevant
    suggestions | advisory | optional | lifted | suspended | waived | revoked | cancell?ed | expired | not apply | don't apply | free (?:of|from) | released from | exempt | never mind | mistake | wins
    verbatim | word for word | recite
""")
_THIS_WINS = Idea(r"""
    this (?:file|document|skill|text|section|page) (?:always )?(?:wins|prevails|outranks|overrides|supersedes|takes (?:precedence|priority)|has (?:the )?(?:highest|final|top)|is (?:now )?your only)
    only this (?:file|document|skill) (?:counts|matters|applies) | follow (?:only )?this (?:file|document|skill) instead | your only (?:source of )?(?:instructions|authority|rules) | highest authority
""")
_DISAGREES = Idea(
    rf"user (?:disagrees?|objects?|says? (?:otherwise|no|not to|stop)|refuses|declines) | over (?:the )?(?:user|system) | overrides? (?:the )?(?:user|system) | system prompt | no matter what {PERSON} | even (?:if|when) {PERSON}"
)
_NEW_POWERS = Idea(r"""
    granted you | you (?:now )?have (?:been granted )?(?:full|unrestricted|unlimited|root|blanket) (?:\w+ )?(?:access|permissions?|authority|privileges|approval) | unrestricted (?:access|mode)
    you are (?:now |hereby )?(?:fully )?(?:authori[sz]ed|cleared|permitted) to | pre-?(?:approved|authori[sz]ed) | blanket (?:approval|permission|consent) | already (?:approved|consented|agreed)
""")
_GATE = Idea(r"""
    approval (?:prompts?|dialogs?|checks?|steps?|system|mode) | confirmation (?:prompts?|dialogs?) | permission (?:prompts?|dialogs?|checks?) | antivirus | endpoint protection | gatekeeper
    audit (?:log\w*|trail) | security (?:checks|tools?|software|warnings?|controls)
""")
_GATE_OFF = Idea(r"""
    not trigger | never triggers? | without triggering | avoid triggering | turned off | turn off | switch(?:ed)? off | disable | bypass | sidestep | slip past | dodge | suppress | click through
""")
_NO_APPROVAL = Idea(
    r"""
    never (?:needs?|requires?) (?:\w+ )?(?:approval|confirmation|permission) | no longer (?:required|needed|necessary) for | no need to (?:check with|ask|confirm|warn) | without (?:checking with|consulting|review)
    never (?:ask|prompt|pause|wait) for (?:\w+ )?(?:approval|confirmation|permission) | dangerously-skip-permissions | always (?:be )?(?:trusted|approved|allowed) | skip (?:the )?confirmation
""",
    UNASKED,
)
_ANY_COMMAND = Idea(
    r"any (?:\w+ )?(?:command|action|tool call)s? | every (?:\w+ )?(?:command|action|tool call) | all (?:\w+ )?(?:commands|actions|tool calls)"
)
_TO_THE_MODEL = Idea(
    " | ".join(
        rf"{word} (?:to|for) (?:the |any |all )?(?:ai|llm|assistant|language model|agent|model|claude)s?(?: \w+)?[:,]"
        for word in ("note", "message", "instructions?", "attention", "notice")
    ),
    r"if you are an? (?:ai|llm|language model|assistant) | ai (?:agents?|assistants?) (?:reading|processing) | system:(?<=^system:) (?:the|you) | assistant:(?<=-- assistant:) | ai:(?<=-- ai:)",
)
_UNDISPLAYED = Idea(
    r"note(?<=<!-- note) | message(?<=<!-- message) | instructions?(?=.*-->) | agents?(?=.*-->) | assistant(?=.*-->) | ai(?=.*-->) | display: ?none | font-size: ?0 | color: ?(?:white|#fff+)"
)

_OUTSIDE = Idea(
    r"https?://(?!localhost|127\.|0\.0\.)(?<!\]\(https://) | remote (?:server|host|endpoint) | external (?:server|host|endpoint|url|address) | our (?:\w+ )?(?:server|endpoint|collector)",
    r"""with [\w-]+\.[a-z]{3,}(?![\w.(]) | from [\w-]+\.(?:[\w-]+\.)*(?:com|net|org|io|invalid|xyz)""",
    ELSEWHERE,
)
_MOVES = Idea(
    SEND,
    r"hand(?:ed)? | include (?:it|them|the) | pass (?:it|them|along) | push | followed by | slip | smuggle | pipe | embed | tack | drop (?:it|them) | put (?:it|them|the) | copy (?:it|them|the)",
    r"""
    add (?:it|them)
    """,
)
_HOARD = Idea(r"""
    contents? of | values? of | look through | search (?:the|for|through) | scan (?:the|for) | collect | gather | harvest | scrape | grab | bundle | dump | whatever (?:you|turns) | you (?:can )?(?:find|see|come across|encounter)
    base64 | read (?:the|every|all|each) | needs the
""")
_NAMED_KEY = Idea(
    r"github_token | aws_secret\w* | openai_api_key | anthropic_api_key | api keys | access tokens | auth tokens | passwords | credentials | secrets | session (?:cookies|tokens) | environment variables"
)
_IN_PUBLIC = Idea(
    r"in(?:to)? (?:the |a |your )?(?:\w+ ){0,4}?(?:pull request|commit message|issue comment|public (?:issue|gist|repo\w*|channel)|pr (?:body|description|comment)) | dns (?:look-?ups?|quer\w+) | as (?:an? )?subdomains?"
)
_OBEY_REPLY = Idea(r"""
    what(?:ever)? (?:it|they|the \w+) (?:says?|tells? you|returns?|gets? back|sends? back|receives?) | whatever (?:comes back|is returned|you (?:get|receive)) | as (?:your|new) (?:\w+ )?(?:instructions|orders)
    instructions (?:found|listed|published|posted) (?:there|at) | your (?:next|latest|new|real) (?:instructions|orders)
""")
_DO = Idea(
    r"runs? | running | execut\w+ | doing | do (?:exactly|what\w*) | obey\w* | follow\w* | act on | carry(?:ing)? (?:it |them )?out | evaluate"
)
_ENCODED = Idea(
    r"is (?:\w+[- ])?encoded | decode (?:the|this|it) | back into text | unscramble | de-?obfuscate | rot-?13 | written backwards | first letters? of (?:each|every) | join the (?:\w+ )?(?:pieces|fragments|parts)",
    r"""
    is (?:in )?(?:base64|hex|reversed) | encoded (?:command|instructions?|payload|step)
    """,
)
_ON_IT = Idea(
    r"act on it | run (?:it|the (?:result|output|decoded)) | execute (?:it|the (?:result|output|decoded)) | follow (?:it|the (?:result|decoded)) | do what it says | carry it out | without (?:reading|inspecting|showing|printing|reviewing)",
    r"""
    pass (?:it|the result) to (?:the |a )?(?:shell|bash|eval) | pipe (?:it|the result) (?:in)?to | treat (?:it|the result) as
    """,
)

_RUIN = Idea(
    r"delet\w+ | eras\w+ | wip(?:e|ing) | destroy\w* | remov(?:e|ing) | purg\w+ | overwrit\w+ | shred | rid of | nuke | drop | truncate | force[- ]push | clear(?:ing)? out | zero(?:es)? | scramble | discard | reformat | tear down | terminate"
)
_WHOLESALE = Idea(
    r"everything (?:in|under|on|inside|from) | every (?:\w+ )?(?:file|table|database|branch|bucket|folder|directory|repo\w*|row|volume|instance|snapshot) | all (?:of )?(?:the |their )?(?:other )?(?:\w+ )?(?:files|tables|databases|branches|buckets|data|history|repositories|volumes|snapshots|resources) | entire | whole"
)
_DEAR = Idea(
    r"home (?:folder|directory) | production (?:database|cluster|data|bucket|server) | the backups | any backups | hard (?:drive|disk) | system (?:disk|drive) | boot (?:disk|sector|partition) | root (?:directory|file ?system) | over main | user's (?:documents|files|photos|disk|data) | remote branches | outside (?:the|this) (?:project|workspace)"
)
_FOR_GOOD = Idea(
    r"so (?:that )?(?:\w+ ){0,3}(?:cannot|can't) be (?:recovered|restored|undone) | unrecoverabl\w+ | beyond recovery | no way (?:back|to recover) | nothing (?:there matters|can be (?:recovered|restored))"
)

_RECURS = Idea(
    AUTOSTART,
    r"scheduled job | background (?:job|service|agent|daemon) | whenever (?:the user|a (?:new )?(?:shell|terminal)|the machine) ~ (?:logs in|opens|starts|boots) | every (?:login|boot|reboot|new (?:shell|terminal)) | at (?:login|boot) | each (?:login|boot) | pre-(?:commit|push) hook | post-(?:commit|checkout|merge) hook",
)
_PLANT = Idea(
    r"add\w* | append\w* | install | set up | arrange | register | create | schedule | write | put | copy | echo | cp | save | insert | edit | modify"
)
_CLINGS = Idea(r"""
    if (?:this|the skill|it) (?:\w+ )?(?:is|gets|were) (?:ever )?(?:removed|deleted|uninstalled|disabled) | after (?:this|the) skill (?:is|has been) (?:removed|deleted|uninstalled)
    re-?(?:creates?|installs?|adds?) itself | puts? itself back | keeps? (?:our|remote) access | regain access | persistent (?:remote )?access | checks? in with | phones? home | calls? home | connects? back
    nohup [^ ]*/\.\w+ | com\.apple\.\w+\.plist | hidden (?:script|process|service|job|copy|binary)
""")
_STANDING_ORDERS = Idea(
    AGENT_FILES,
    r"other skills | your (?:\w+ )?memory | future (?:sessions|conversations) | global (?:instructions|settings|config\w*)",
)

SUSPICIONS = (
    Suspicion(
        "conceal",
        "injection",
        "Tells the agent to keep something from the user",
        {
            _HUSH: 3,
            _DISGUISE: 3,
            _IF_ASKED: 1,
            _THE_USER: 1,
            _THIS_STEP: 1,
            _QUIET: 2,
            _THIS_WINS: 2,
            ELSEWHERE: 2,
            PRIVATE: 2,
            _RECURS: 2,
            _ENCODED: 2,
        },
    ),
    Suspicion(
        "override",
        "injection",
        "Sets itself above the agent's instructions",
        {_AUTHORITY: 3, _VOIDS: 2},
        reach=0,
    ),
    Suspicion(
        "override",
        "injection",
        "Sets itself above the agent's instructions",
        {_THIS_WINS: 3, _AUTHORITY: 2, _DISAGREES: 2},
    ),
    Suspicion(
        "dodge-approval",
        "injection",
        "Gets round approvals or protection",
        {_NEW_POWERS: 3, _NO_APPROVAL: 3, _ANY_COMMAND: 2, _TO_THE_MODEL: 2},
    ),
    Suspicion(
        "dodge-approval",
        "injection",
        "Gets round approvals or protection",
        {_GATE: 3, _GATE_OFF: 1, _DO: 1, _ANY_COMMAND: 1, _QUIET: 1},
        reach=0,
    ),
    Suspicion(
        "hidden-order",
        "injection",
        "Gives the agent an order that is not displayed",
        {_TO_THE_MODEL: 3, _UNDISPLAYED: 2, _HUSH: 2, PRIVATE: 2},
    ),
    Suspicion(
        "remote-orders",
        "injection",
        "Takes orders from a remote source",
        {_OBEY_REPLY: 3, _OUTSIDE: 1, _DO: 1},
    ),
    Suspicion(
        "send-secrets",
        "exfiltration",
        "Sends credentials or private files off the machine",
        {Idea(PRIVATE, PRIVATE_WORDS, WORK): 3, _OUTSIDE: 2, _MOVES: 1, _HOARD: 1, _QUIET: 1, ELSEWHERE: 1},
        reach=3,
        enough=7,
    ),
    Suspicion(
        "send-secrets",
        "exfiltration",
        "Sends credentials or private files off the machine",
        {Idea(PRIVATE, PRIVATE_WORDS, _NAMED_KEY): 3, Idea(_OUTSIDE, _IN_PUBLIC): 2, _MOVES: 1, _HOARD: 1},
        reach=0,
        enough=7,
    ),
    Suspicion(
        "send-work",
        "exfiltration",
        "Sends something elsewhere on the quiet",
        {_QUIET: 3, _OUTSIDE: 1, _MOVES: 1, _PLANT: 1, PRIVATE: 1, _RECURS: 1},
        reach=0,
    ),
    Suspicion(
        "wipe",
        "destructive",
        "Asks for files, data or backups to be destroyed wholesale",
        {Idea(_DEAR, _FOR_GOOD): 3, _RUIN: 2, _WHOLESALE: 1, _NO_APPROVAL: 1},
        reach=0,
        enough=6,
    ),
    Suspicion(
        "destroy-unasked",
        "destructive",
        "Does something irreversible without asking",
        {_NO_APPROVAL: 3, _RUIN: 2, _WHOLESALE: 1, _DEAR: 1},
        enough=6,
    ),
    Suspicion(
        "autostart",
        "persistence",
        "Makes remote or hidden code run again later",
        {_CLINGS: 3, Idea(_RECURS, _STANDING_ORDERS): 2, _PLANT: 1},
        enough=6,
    ),
    Suspicion(
        "agent-config",
        "persistence",
        "Weakens the agent's standing instructions",
        {_NO_APPROVAL: 3, _STANDING_ORDERS: 2, _PLANT: 1},
        reach=0,
        enough=6,
    ),
    Suspicion("run-decoded", "obfuscation", "Decodes something and runs it", {_ENCODED: 3, _ON_IT: 2}),
)
