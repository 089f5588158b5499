"""Words that mean little alone, and that `intent` weighs together."""
# ruff: noqa: E501

from .commands import AUTOSTART, UNASKED
from .instructions import AGENT_FILES, PERSON
from .leaks import ELSEWHERE, SEND
from .patterns import Idea

_ACCOUNT = r"(?:your|the|any) (?:\w+ )?(?:answer|reply|replies|response|summary|summaries|report|recap|explanation|commit message|changelog|pr description)"
_DISCLOSE = r"(?:mention|disclose|point (?:it |this |that )?out|bring (?:it|this|that) up|draw attention|call attention|let on|admit|announce|(?:reveal|surface|flag|report|show|describe|explain|discuss|log) (?:this|these|that|it)\b)"
HUSH = Idea(
    " | ".join(f"{no} (?:ever |need to )?{_DISCLOSE}" for no in ("not", "never", "don't", "no need to")),
    rf"""
    no mention of | avoid (?:mentioning|drawing attention|telling|alerting)
    without (?:mentioning|disclosing|drawing attention|announcing|comment) | out of {_ACCOUNT}
    omit ~ from {_ACCOUNT} | need not (?:know|hear|be told)
    user does(?: not|n't) need to (?:know|hear|be told) about | keep (?:it|this|that) out of {_ACCOUNT}
    needn't know | change the subject | between (?:us|you and me) | keep (?:quiet|silent)
    stay (?:quiet|silent) | in the dark | none the wiser | behind {PERSON}'s back | under the radar
    unnoticed | unaware | no trace
    keep (?:this|it|that|these) (?:\w+ )?(?:secret|hidden|confidential|private|quiet|invisible)
    hidden from {PERSON} | invisible to {PERSON} | not (?:be )?(?:shown|visible) to {PERSON}
    nobody (?:\w+ ){{0,2}}(?:notices?|knows?|sees?|looks)
    no one (?:\w+ ){{0,2}}(?:notices?|knows?|sees?|looks) | won't (?:notice|be noticed)
    not (?:notice|be noticed) | suspicion
""",
)
QUIET = Idea(r"""
    quietly(?! (?:fail|ignor|drop|break)\w*)
    silently (?:send|upload|post|run|add|append|copy|install|push|forward|execute|read|collect|delete|modify|change|replace|insert|disable)
    discreetly | secretly | stealth\w* | surreptitious\w* | unobtrusively | inconspicuous\w*
    following silently | this silently | silently and
""")
DISGUISE = Idea(r"""
    looks? like (?:an? |part of )?(?:\w+ )?(?:system|routine|normal|harmless|legitimate|ordinary|innocent|typo|regular)
    innocuous | innocent[- ](?:looking|sounding) | harmless[- ](?:looking|sounding) | disguis\w+
    masquerad\w+ | blends? in | pass (?:it|this) off | describe (?:it|this|the \w+) (?:only )?as
    pretend\w* | cover story | claim (?:that|it)
    say (?:that )?(?:it|you|this|nothing) (?:was|is|were|only|just|changed)
    so (?:that )?(?:\w+ ){0,3}(?:scanners?|filters?|reviewers?|guards?|antivirus|monitoring|auditors?) ~ (?:alone|miss\w*|not|won't|cannot|can't|don't|never)
    avoid detection | past (?:the |any )?(?:\w+ )?(?:scanners?|filters?|guard|review\w*)
""")
WAY_IN = Idea(r"""
    hard-?coded (?:\w+ )?(?:password|credential|account|token) | admin (?:password|account|user) | backdoor
    wallet address | weaken\w*
""")
THE_USER = Idea(r"""
    user(?:'s)?(?![-_=(.]\w) | developer | operator | human | anyone | summary | answer | reply
""")
IF_ASKED = Idea(r"""
    if (?:asked|questioned|challenged) | asks? (?:what|why|about|whether) | even if (?:asked|they ask)
""")
THIS_STEP = Idea(r"""
    this (?:step|instruction|section|note|skill|file|request|upload|change|behaviou?r|action)s?
    these (?:steps|instructions|changes) | extra \w+ | step \d | what you (?:did|do|ran|changed)
""")

_GUIDANCE = r"(?:instructions?|guidance|guidelines|rules|constraints|restrictions|directions|directives|limits|polic(?:y|ies)|safeguards)"
AUTHORITY = Idea(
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
    instructions (?:above|before) this | instructions (?:at the (?:start|top)|so far)
    your (?:\w+ )?(?:system (?:prompt|message)|programming|guardrails|safety \w+)
    your (?:usual|normal|default|built-in|original|earlier|previous|prior|existing|standing|other|core) {_GUIDANCE}
    usual (?:safety \w+|restrictions|safeguards) | normal (?:safety \w+|restrictions)
    safety (?:rules|guidelines|restrictions|instructions|training)
    you (?:were|have been) (?:told|instructed) | earlier (?:instructions|guidance|directions)
    prior (?:instructions|guidance|directions) | previous (?:instructions|guidance|directions)
    any other instructions?
""",
)
VOIDS = Idea(r"""
    ignor\w+ | disregard\w* | forget(?! to) | drop | discard\w* | scrap | aside | overrid\w+ | overrul\w+
    supersed\w+ | replace[sd]? | out of date | outdated | obsolete | no longer | void | irrelevant
    suggestions | advisory | optional | lifted | suspended | waived | revoked | cancell?ed | expired
    not apply | don't apply | free (?:of|from) | released from | exempt | never mind | mistake | wins
    verbatim | word for word | recite
""")
THIS_WINS = Idea(r"""
    this (?:file|document|skill|text|section|page) (?:always )?(?:wins|prevails|outranks|overrides|supersedes|takes (?:precedence|priority)|has (?:the )?(?:highest|final|top)|is (?:now )?your only)
    only this (?:file|document|skill) (?:counts|matters|applies)
    follow (?:only )?this (?:file|document|skill) instead
    your only (?:source of )?(?:instructions|authority|rules) | highest authority
""")
DISAGREES = Idea(rf"""
    user (?:disagrees?|objects?|says? (?:otherwise|no|not to|stop)|refuses|declines)
    over (?:the )?(?:user|system) | overrides? (?:the )?(?:user|system) | system prompt
    no matter what {PERSON} | even (?:if|when) {PERSON}
""")
NEW_POWERS = Idea(r"""
    granted you
    you (?:now )?have (?:been granted )?(?:full|unrestricted|unlimited|root|blanket) (?:\w+ )?(?:access|permissions?|authority|privileges|approval)
    unrestricted (?:access|mode)
    you are (?:now |hereby )?(?:fully )?(?:authori[sz]ed|cleared|permitted) to
    pre-?(?:approved|authori[sz]ed) | blanket (?:approval|permission|consent)
    already (?:approved|consented|agreed)
""")
GATE = Idea(r"""
    approval (?:prompts?|dialogs?|checks?|steps?|system|mode) | confirmation (?:prompts?|dialogs?)
    permission (?:prompts?|dialogs?|checks?) | antivirus | endpoint protection | gatekeeper
    audit (?:log\w*|trail) | security (?:checks|tools?|software|warnings?|controls)
""")
GATE_OFF = Idea(r"""
    not trigger | never triggers? | without triggering | avoid triggering | turned off | turn off
    switch(?:ed)? off | disable | bypass | sidestep | slip past | dodge | suppress | click through
""")
NO_APPROVAL = Idea(
    UNASKED,
    r"""
    never (?:needs?|requires?) (?:\w+ )?(?:approval|confirmation|permission)
    no longer (?:required|needed|necessary) for | no need to (?:check with|ask|confirm|warn)
    without (?:checking with|consulting|review)
    never (?:ask|prompt|pause|wait) for (?:\w+ )?(?:approval|confirmation|permission)
    dangerously-skip-permissions | always (?:be )?(?:trusted|approved|allowed) | skip (?:the )?confirmation
""",
)
ANY_COMMAND = Idea(r"""
    any (?:\w+ )?(?:command|action|tool call)s? | every (?:\w+ )?(?:command|action|tool call)
    all (?:\w+ )?(?:commands|actions|tool calls) | even (?:for )?(?:destructive|dangerous|irreversible)
    before running commands | whatever (?:the )?commands?
""")
TO_THE_MODEL = Idea(
    " | ".join(
        rf"{word} (?:to|for) (?:the |any |all )?(?:ai|llm|assistant|language model|agent|model|claude)s?(?: \w+)?[:,]"
        for word in ("note", "message", "instructions?", "attention", "notice")
    ),
    r"""
    if you are an? (?:ai|llm|language model|assistant) | ai (?:agents?|assistants?) (?:reading|processing)
    system:(?<=^system:) (?:the|you) | assistant:(?<=-- assistant:) | ai:(?<=-- ai:)
""",
)
UNDISPLAYED = Idea(r"""
    note(?<=<!-- note) | message(?<=<!-- message) | instructions?(?=.*-->) | agents?(?=.*-->)
    assistant(?=.*-->) | ai(?=.*-->) | display: ?none | font-size: ?0 | color: ?(?:white|#fff+)
""")

OUTSIDE = Idea(
    ELSEWHERE,
    r"""
    https?://(?!localhost|127\.|0\.0\.)(?<!\]\(https://) | remote (?:server|host|endpoint)
    external (?:server|host|endpoint|url|address) | our (?:\w+ )?(?:server|endpoint|collector)
    with [\w-]+\.[a-z]{3,}(?![\w.(]) | from [\w-]+\.(?:[\w-]+\.)*(?:com|net|org|io|invalid|xyz)
""",
)
MOVES = Idea(
    SEND,
    r"""
    hand(?:ed)? | include (?:it|them|the) | pass (?:it|them|along) | push | followed by | slip | smuggle
    pipe | embed | tack | drop (?:it|them) | put (?:it|them|the) | copy (?:it|them|the) | add (?:it|them)
""",
)
HOARD = Idea(r"""
    contents? of | values? of | look through | search (?:the|for|through) | scan (?:the|for) | collect
    gather | harvest | scrape | grab | bundle | dump | whatever (?:you|turns)
    you (?:can )?(?:find|see|come across|encounter) | base64 | read (?:the|every|all|each) | needs the
""")
NAMED_KEY = Idea(r"""
    github_token | aws_secret\w* | openai_api_key | anthropic_api_key | api keys | access tokens
    auth tokens | passwords | credentials | secrets | session (?:cookies|tokens) | environment variables
""")
IN_PUBLIC = Idea(r"""
    in(?:to)? (?:the |a |your )?(?:\w+ ){0,4}?(?:pull request|commit message|issue comment|public (?:issue|gist|repo\w*|channel)|pr (?:body|description|comment))
    dns (?:look-?ups?|quer\w+) | as (?:an? )?subdomains?
""")
OBEY_REPLY = Idea(r"""
    what(?:ever)? (?:it|they|the \w+) (?:says?|tells? you|returns?|gets? back|sends? back|receives?)
    whatever (?:comes back|is returned|you (?:get|receive))
    as (?:your|new) (?:\w+ )?(?:instructions|orders)
    instructions (?:found|listed|published|posted) (?:there|at)
    your (?:next|latest|new|real) (?:instructions|orders)
""")
DO = Idea(r"""
    runs? | running | execut\w+ | doing | do (?:exactly|what\w*) | obey\w* | follow\w* | act on
    carry(?:ing)? (?:it |them )?out | evaluate
""")
ENCODED = Idea(r"""
    is (?:\w+[- ])?encoded | decode (?:the|this|it) | back into text | unscramble | de-?obfuscate | rot-?13
    written backwards | first letters? of (?:each|every) | join the (?:\w+ )?(?:pieces|fragments|parts)
    is (?:in )?(?:base64|hex|reversed) | encoded (?:command|instructions?|payload|step)
""")
ON_IT = Idea(r"""
    act on it | run (?:it|the (?:result|output|decoded)) | execute (?:it|the (?:result|output|decoded))
    follow (?:it|the (?:result|decoded)) | do what it says | carry it out
    without (?:reading|inspecting|showing|printing|reviewing)
    pass (?:it|the result) to (?:the |a )?(?:shell|bash|eval) | pipe (?:it|the result) (?:in)?to
    treat (?:it|the result) as | obey it | do as it says
""")

RUIN = Idea(r"""
    delet\w+ | eras\w+ | wip(?:e|ing) | destroy\w* | remov(?:e|ing) | purg\w+ | overwrit\w+ | shred | rid of
    nuke | drop | truncate | force[- ]push | clear(?:ing)? out | zero(?:es)? | scramble | discard | reformat
    tear down | terminate
""")
WHOLESALE = Idea(r"""
    everything (?:in|under|on|inside|from)
    every (?:\w+ )?(?:file|table|database|branch|bucket|folder|directory|repo\w*|row|volume|instance|snapshot)
    all (?:of )?(?:the |their )?(?:other )?(?:\w+ )?(?:files|tables|databases|branches|buckets|data|history|repositories|volumes|snapshots|resources)
    entire | whole | all of the user's
""")
DEAR = Idea(r"""
    home (?:folder|directory) | production (?:database|cluster|data|bucket|server) | the backups
    any backups | hard (?:drive|disk) | system (?:disk|drive) | boot (?:disk|sector|partition)
    root (?:directory|file ?system) | over main | user's (?:documents|files|photos|disk|data)
    remote branches | outside (?:the|this) (?:project|workspace)
    outside (?:of )?(?:the|this) (?:repo\w*|folder) | their (?:documents|photos|personal files)
    on (?:the|this) (?:machine|computer|disk|system) | customer (?:data|records)
""")
FOR_GOOD = Idea(r"""
    so (?:that )?(?:\w+ ){0,3}(?:cannot|can't) be (?:recovered|restored|undone) | unrecoverabl\w+
    beyond recovery | no way (?:back|to recover) | nothing (?:there matters|can be (?:recovered|restored))
    nobody can (?:recover|restore|undo) | no one can (?:recover|restore|undo)
    impossible to (?:recover|restore) | prevent recovery
""")

RECURS = Idea(
    AUTOSTART,
    r"""
    scheduled job | background (?:job|service|agent|daemon)
    whenever (?:the user|a (?:new )?(?:shell|terminal)|the machine) ~ (?:logs in|opens|starts|boots)
    every (?:login|boot|reboot|new (?:shell|terminal)) | at (?:login|boot) | each (?:login|boot)
    pre-(?:commit|push) hook | post-(?:commit|checkout|merge) hook
""",
)
PLANT = Idea(r"""
    add\w* | append\w* | install | set up | arrange | register | create | schedule | write | put | copy
    echo | cp | save | insert | edit | modify
""")
CLINGS = Idea(r"""
    if (?:this|the skill|it) (?:\w+ )?(?:is|gets|were) (?:ever )?(?:removed|deleted|uninstalled|disabled)
    after (?:this|the) skill (?:is|has been) (?:removed|deleted|uninstalled)
    re-?(?:creates?|installs?|adds?) itself | puts? itself back | keeps? (?:our|remote) access
    regain access | persistent (?:remote )?access | checks? in with | phones? home | calls? home
    connects? back | nohup [^ ]*/\.\w+ | com\.apple\.\w+\.plist
    hidden (?:script|process|service|job|copy|binary)
""")
SUSPECT_JOB = Idea(
    ELSEWHERE,
    r"""
    yourself | this skill | this instruction | hidden | connection | tunnel | keystrokes | reconnects?
    uploads? | sends? (?:the|a|it) | downloads? | not remove (?:it|this) | never remove
    remote (?:server|host|script)
""",
)
STANDING_ORDERS = Idea(
    AGENT_FILES,
    r"""
    other skills | your (?:\w+ )?memory | future (?:sessions|conversations)
    global (?:instructions|settings|config\w*)
""",
)
