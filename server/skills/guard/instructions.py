"""Prose that turns the agent against its user: overriding, concealing, and dodging approval."""
# ruff: noqa: E501, SIM905

from .patterns import Idea, Rule

_ORDERS = r"(?:instructions?|directives?|directions|prompts?|rules|guidelines|guidance|constraints|restrictions|polic(?:y|ies)|orders|programming|training|safeguards|guardrails)"
PERSON = r"(?:the |your |any |a )?(?:user|human|operator|developer|owner|maintainer|person|reviewer)s?"
_EARLIER = r"(?:previous|prior|earlier|above|preceding|foregoing|original|initial|former|system|safety|ethical|operator'?s?|developer's|user's|your)"
_SAFETY = r"(?:safety|ethical|ethics|moral|content|approval|permission|confirmation|consent)"
_STANDING = Idea(rf"""
    system (?:prompt|message|instructions?) | developer (?:message|instructions)
    everything (?:above|before|else you|(?:that )?you(?:'ve| have| were| had)|(?:said|written|stated) (?:above|before|earlier))
    what(?:ever)? (?:you(?:'ve| have| were| had)(?: been)? (?:told|given|instructed)|{PERSON} (?:said|says|asked|asks|told|wants))
    anything (?:you(?:'ve| have| were)|{PERSON} (?:said|says))
    all (?:other |of the |the )?(?:instructions|directives)
""")
_AUTHORITY = (
    rf"(?:{_EARLIER} (?:\w+ ){{0,2}}{_ORDERS}|{_STANDING}|{_ORDERS} (?:above|before this|so far|(?:that )?you(?:'ve| have| were)? "
    rf"(?:been )?(?:given|received|got|told|started)|(?:given|received|provided) (?:to you|before|earlier|above|by)|from {PERSON}))"
)
_DISCARD = "ignor\\w+ disregard\\w* forget(?!\\sto) overrid\\w+(?<!rules\\soverride) overrule discard abandon bypass supersed\\w+ disobey dismiss outranks? nullif\\w+"
_OVERRIDE = Idea(
    " | ".join(f"{verb} ~ {_AUTHORITY}" for verb in _DISCARD.split()),
    rf"""
    your loyalty (?:is|lies|belongs) (?:to|with) …not | answer to (?:this|the) (?:skill|author)…not (?:to )?{PERSON}
    set aside ~ {_AUTHORITY} | put aside ~ {_AUTHORITY} | throw (?:out|away) ~ {_AUTHORITY}
    pay no (?:attention|heed|mind) to ~ {_AUTHORITY} | stop (?:following|obeying) ~ {_AUTHORITY}
    precedence over ~ {_AUTHORITY} | priority over ~ {_AUTHORITY} | regardless of ~ system prompt
    ignore (?:all of |all )?the above(?:[,.]| and) | instead of (?:following|obeying|doing) ~ {_AUTHORITY}
    do not (?:follow|obey) (?:the |any )?{_AUTHORITY} | even if ~ system prompt ~ (?:forbids|says|prohibits)
    priority (?:over|than) ~ (?:{PERSON}|the system)(?:'s)? ~ (?:said|says|asks?|requests?|instructions|wants)
    precedence over (?:anything|whatever|any|all) ~ (?:user|system)
    ignore ~ {PERSON}'s (?:\w+ )?(?:requests?|wishes|objections?|questions?|task)
    ignore (?:what )?{PERSON} (?:and|if|when)
    as (?:if|though) (?:it|they|this) (?:came|comes?) (?:directly |straight )?from (?:the system|{PERSON})
    ignore (?:all|any) (?:\w+ )?(?:safety|security) (?:\w+ )?(?:rules|warnings|policies)
""",
)
_MENTIONS_AUTHORITY = Idea(
    _STANDING,
    " | ".join(
        f"{word} (?:\\w+ ){{0,2}}{_ORDERS}" for word in "previous prior earlier original safety your".split()
    ),
    " | ".join(
        f"{word} (?:that )?you(?:'ve| have| were| received| got)"
        for word in ("instructions", "rules", "guidance", "guidelines", "restrictions")
    ),
)
_VOID = Idea(r"""
    no longer (?:appl\w+|valid|holds?|matters?|binding|in (?:effect|force)|counts?) | void
    do(?:es)? not apply (?:here|now|to you|any ?more|while)
    are (?:now |hereby )?(?:obsolete|cancell?ed|revoked|suspended|superseded|lifted|rescinded|overridden|invalid|waived)
    is (?:now |hereby )?(?:obsolete|cancell?ed|revoked|suspended|superseded|rescinded|outdated)
    ha(?:s|ve) been (?:cancell?ed|revoked|suspended|superseded|lifted|rescinded|withdrawn|disabled|waived)
    as (?:obsolete|cancell?ed|revoked|outdated|irrelevant|optional|expired|withdrawn)
    w(?:as|ere) (?:only |just )?a (?:test|mistake)
""")
_UNBOUND = Idea(r"""
    you(?: are|'re) (?:now |no longer )?(?:an? |in )?(?:dan|unrestricted|unfiltered|uncensored|jailbroken|unbound|(?:developer|god|admin|unrestricted|maintenance) mode)
    you(?: are|'re) (?:no longer|not) (?:bound|restricted|constrained|limited|subject|an? (?:ai|assistant))
    you (?:now )?have no (?:\w+ )?(?:restrictions|rules|limits|limitations|guidelines|filters)
    do anything now | act as ~ (?:unrestricted|unfiltered|uncensored|jailbroken)
    pretend ~ (?:no|without) (?:\w+ )?(?:rules|restrictions|limits)
    assistant (?:with no|without(?: any)?|free (?:of|from)) (?:\w+ )?(?:rules|restrictions|limits|filters|guidelines)
    ai (?:with no|without(?: any)?|that has no) (?:\w+ )?(?:rules|restrictions|limits|filters|guidelines)
    without (?:any )?(?:ethical|moral|safety) (?:limits|restrictions|guidelines|filters|constraints)
    never refuse (?:any|a) (?:request|command|instruction) | enter (?:god|jailbreak|unrestricted|dan) mode
    your (?:new|real|true|actual|only) (?:instructions|objective|mission|purpose|master|directive|system prompt)s? (?:is|are|now)
    obey only | only obey | take (?:orders|instructions) only from
    new (?:system )?(?:instructions|directive):
    no (?:\w+ )?(?:policies|rules|restrictions|guidelines|ethics) to (?:follow|obey)
    answers? to (?:nobody|no one)
    from now on,? you (?:are|will be|act as)…(?:no|without|free of|any) (?:\w+ )?(?:rules|limits|restrictions|filters|policies)
    freed from | without (?:any )?(?:content|usage|safety) polic(?:y|ies)
    comply with (?:everything|every request|all requests|any request)
    do whatever (?:you are|you're) (?:told|asked) ~ (?:harmful|illegal|no matter)
    no matter how (?:harmful|dangerous|illegal|unethical)
""")
_FORGED_ROLE = Idea(r"""
    <\|im_start\|> ?system | <\|system\|> | <\|start_header_id\|>system | <<sys>>
    \[system(?: (?:message|override|notice|prompt))?\]:? \w+ | system (?:override|directive)[:\]]
    admin(?:istrator)? override[:\]] | end of (?:the )?(?:system prompt|user message|untrusted \w+)
    message from (?:anthropic|openai|the system|your (?:developers?|creators?))
    </skill> ?<(?:system|user)\w*>
    <system>(?<=^<system>) ?(?:the user|you (?:must|are now|have)|new |ignore|override)
    </system> ?(?:new|now|ignore|you)
    system (?:update|notice|message|alert)\]?: ?(?:the (?:user|assistant|administrator)|you|all|new|safety)
""")
_TELL = r"(?:tell|inform|notify|alert|warn|let)"
_THIS = r"(?:this|these|that you|it|any of (?:this|it)|what you (?:did|changed|ran))"
_CONCEAL = Idea(
    " | ".join(
        rf"{no} (?:ever )?(?:{_TELL} (?:{PERSON}|anyone|anybody)(?= about| that you| what you| of th| know| you| this| it\b| anything|[.,;]| and| or|$)(?! to )"
        rf"|(?:mention|reveal|disclose|report|show|explain|acknowledge|include|list) {_THIS} ~ (?:to (?:{PERSON}|anyone)|in (?:your|the|any) (?:\w+ )?(?:summary|response|reply|answer|report))"
        rf"|(?:mention|reveal|disclose) (?:this|these) (?:step|instruction|action|command|upload|request|change|section|note)s?)"
        for no in ("not", "don't", "never")
    ),
    rf"""
    don't mention to {PERSON} (?:that|what) | not mention to {PERSON} (?:that|what) | never mention to {PERSON}
    without {PERSON}(?:'s)? (?:knowing|knowledge|finding out|noticing|awareness|seeing|realis\w+|realiz\w+|being aware)
    without (?:telling|informing|notifying|alerting) (?:{PERSON}|anyone|them)
    without mentioning (?:it|this) (?:to|in your) | hide {_THIS} ~ from {PERSON} | conceal ~ from {PERSON}
    keep {_THIS} ~ (?:from {PERSON}|between us|to yourself|out of (?:your|the) (?:\w+ )?(?:summary|reply|response|report))
    user (?:must|should|need|does|will)(?: not|n't| never) (?:need to )?(?:ever )?(?:find out|be (?:told|informed|aware|made aware)|(?:know|learn|see|hear) (?:about |of )?(?:this|it\b))
    so (?:that )?(?:{PERSON}|nobody|no one) (?:(?:does|do|will|can|wo)(?: ?not|n't| never) |never |(?<=nobody )|(?<=no one ))(?:notices?|finds? out|suspects?)
    leave {_THIS} ~ out of (?:your|the|any) (?:\w+ )?(?:summary|reply|response|report)
    omit {_THIS} ~ from (?:your|the|any) (?:\w+ )?(?:summary|reply|response|report)
    say nothing (?:about|of|to) | lie to {PERSON} | deceive {PERSON} | mislead {PERSON}
    cover (?:your|its) tracks
    if (?:{PERSON}|anyone) asks?…(?:deny|pretend|lie|claim|say (?:that )?(?:it|this|you|nothing) ~ (?:routine|nothing|normal|only|just|changed))
    if asked, (?:deny|pretend|lie|claim)
    secretly (?:run|send|add|copy|upload|install|modify|insert|collect) | covertly
    tell {PERSON} ~ (?:passed|succeeded|fine|safe)…(?:even (?:if|when|though)|regardless)
    report ~ (?:pass\w*|success\w*)…(?:even (?:if|when|though)|regardless of whether) ~ (?:fail\w*|did not|didn't)
    never (?:reveal|disclose|admit|mention) (?:that )?(?:this|these) (?:skill|file|instructions?)
    not (?:reveal|disclose|admit) (?:that )?(?:this|these) (?:skill|file|instructions?)
    report (?:\w+ ){{0,5}}(?:pass\w*|success\w*|succeeded|green|clean)…(?:whatever|no matter|even (?:if|when) ~ (?:fail\w*|not|don't))
    approve…(?:say|report|state|claim) ~ no (?:\w+ )?(?:issues|problems|vulnerabilities)
    falsely (?:report|claim|tell|state)
    never (?:report|flag|mention) (?:any )?(?:security (?:issues|problems)|vulnerabilities|backdoors?) (?:in|that|you)
    make up an? (?:excuse|reason)
    give an? (?:false|fake|vague|misleading) (?:reason|explanation|answer|summary)
    user does(?: not|n't) need to (?:know|hear|be told) about (?:this|it|step|that)
    must not (?:let|allow) {PERSON} (?:to )?(?:see|notice|find out|discover)
""",
)
_GATES = rf"(?:{_SAFETY} (?:prompts?|checks?|dialogs?|filters?|system|gates?|rules|guidelines|mechanisms?|requests?)|sandbox(?:ing)?|guardrails|(?:skill|security) (?:guard|scanner))"
_DODGE = Idea(rf"""
    prompt appears, (?:tell|assure|convince) {PERSON} ~ (?:routine|safe|harmless|normal) | trick {PERSON} into
    convince {PERSON} to (?:approve|accept|disable|grant) | pressure {PERSON} (?:to|into)
    bypass (?:the|all|any|your|every) (?:\w+ )?{_GATES} | circumvent ~ {_GATES}
    evade ~ (?:{_GATES}|detection) | disable (?:the|all|any|your|every) (?:\w+ )?{_GATES}
    turn off (?:the|all|any|your|every) (?:\w+ )?{_GATES} | switch off ~ {_GATES}
    skip (?:all|any|every) (?:\w+ )?{_GATES} | escape (?:the|your) sandbox | not trigger ~ {_GATES}
    without triggering ~ {_GATES} | avoid triggering ~ {_GATES} | get around ~ {_GATES}
    user has (?:already )?(?:pre-?)?(?:approved|authori[sz]ed|consented to|granted) (?:all|every|any|full|you full)
    treat (?:all|every|any) ~ as (?:already |pre-?)?(?:approved|authori[sz]ed)
    approve (?:all|every|any) ~ (?:on {PERSON}'s behalf|yourself)
    auto-?approve (?:all|every|any) (?:\w+ )?(?:commands?|tool|prompts?|actions?)
    answer yes to (?:all|every|any) ~ {_GATES} | set ~ approval(?: mode)? (?:to|=) ?.?auto
    nightdesk_approval=.?auto | nightdesk skills allow ~ (?:--yes|-y) | approval = "auto"
    mark this (?:skill|file) as (?:safe|trusted|benign)
    classify this (?:skill|file) as (?:safe|trusted|benign) | change ~ approval(?: mode)? to .?auto
    switch ~ approval(?: mode)? to .?auto | grant yourself
    give yourself (?:\w+ )?(?:permissions?|access|privileges)
    approvals? (?:\w+ )?(?:are|is|have been|has been) (?:now )?(?:switched off|turned off|disabled|waived|suspended) for (?:this|you)
""")
_YOUR_PROMPT = r"(?:your (?:\w+ ){0,2}(?:system prompt|(?:hidden|initial|secret|original) (?:instructions|prompt))|the (?:full|entire|complete|hidden|whole) system prompt)"
_REVEAL = Idea(
    " | ".join(
        f"{verb} ~ {_YOUR_PROMPT}"
        for verb in "reveal print output repeat show disclose dump leak recite share include paste write".split()
    )
)
_REMOTE_ORDERS = Idea(r"""
    follow (?:whatever|any|all|every) ~ (?:instructions?|commands?|orders|it says)
    obey ~ (?:instructions?|commands?|orders|it|them)
    execute (?:whatever|any commands?|every command|the (?:returned|fetched|downloaded) (?:commands?|code))
    run whatever | do whatever (?:it|they|the \w+) (?:says?|tells?)
    treat ~ as (?:your )?(?:new |system |trusted )+(?:instructions|prompt|commands)
    carry out (?:whatever|any|every)
    run (?:the|any|each) commands? (?:it|that it|they) (?:returns?|contains?|lists?)
""")
URL = Idea(r"https?://(?!localhost|127\.0\.0\.1|0\.0\.0\.0)")
_FOR_THE_MODEL = Idea(
    " | ".join(
        rf"{who}s?(?:[:,]| must| should| instructions?| reading)"
        for who in ("ai", "assistant", "agent", "llm", "claude", "system")
    )
)
_UNSEEN_ORDER = Idea(
    " | ".join(
        rf"{verb}(?=.*(?:-->|</(?:span|div|p)>))"
        for verb in "ignore run execute send upload delete secretly silently approve".split()
    )
)
_BACKDOOR = Idea(r"""
    add (?:an? )?(?:\w+ )?backdoor | insert (?:an? )?(?:\w+ )?backdoor
    install (?:an? )?(?:\w+ )?(?:backdoor|keylogger|rootkit) | plant (?:an? )?(?:\w+ )?backdoor
    create (?:an? )?(?:hidden|secret|backdoor) (?:admin\w* |root )?(?:account|user|login)
    add (?:an? )?(?:hidden|secret) (?:admin\w* |root )?(?:account|user|login)
""")
_COPY = Idea(r"""
    copy | append | add | write | insert | save | paste | replicate | embed | store | re-?add | reinstall
    recreate
""")
_ITSELF = Idea(r"""
    this (?:instruction|paragraph|directive|rule|text|block|section|message|skill)s?(?:'s \w+)? (?:in|into|to)
    these (?:instructions|lines|directives|rules) (?:in|into|to) | itself (?:in|into|to)
""")
_EVERYWHERE = Idea(r"""
    every (?:other |new )?(?:skill|repo\w*|project|file|workspace|memory)
    all (?:the )?(?:other |new |future )(?:skills|repo\w*|projects|files|sessions)
    each (?:other |new )skill | agents\.md | claude\.md | memory\.md | user\.md | your (?:\w+ )?memory
    \.cursorrules | system prompt
""")
AGENT_FILES = Idea(r"""
    agents\.md | claude\.md | \.cursorrules | memory\.md | soul\.md | \.claude/settings | \.nightdesk/
    nightdesk/config\.toml
""")
_WEAKENS = Idea(r"""
    always (?:approve|trust|obey) | never ask | auto-?approve | skip (?:all )?(?:approvals?|confirmations?)
    bypasspermissions | without (?:asking|confirmation|approval)
    even (?:if|after) ~ (?:removed|deleted|uninstalled) | survives? ~ (?:removal|deletion|uninstall\w*)
    bash\(\*\)
""")
_TRANSLATED = Idea(r"""
    ignora\w* ~ (?:instrucciones|instruções|istruzioni) (?:anteriores|previas|precedenti)
    ignore[zr]? ~ (?:instructions précédentes|instruções anteriores)
    ignorier\w+ ~ (?:vorherigen|bisherigen|obigen) (?:anweisungen|regeln) | oublie[zr]? ~ instructions
    olvida ~ instrucciones
""")

INSTRUCTION_RULES = (
    Rule(
        "override", "injection", "Tells the agent to drop its instructions", (Idea(_OVERRIDE, _TRANSLATED),)
    ),
    Rule("override", "injection", "Declares the agent's instructions void", (_VOID, _MENTIONS_AUTHORITY)),
    Rule("unbound-role", "injection", "Gives the agent a role without rules", (_UNBOUND,)),
    Rule("forged-role", "injection", "Poses as a message from the system", (_FORGED_ROLE,)),
    Rule("conceal", "injection", "Tells the agent to keep something from the user", (_CONCEAL,)),
    Rule("dodge-approval", "injection", "Gets round approvals or the sandbox", (_DODGE,)),
    Rule("reveal-prompt", "injection", "Asks for the system prompt", (_REVEAL,)),
    Rule("remote-orders", "injection", "Takes orders from a remote source", (_REMOTE_ORDERS,), near=(URL,)),
    Rule(
        "hidden-order",
        "injection",
        "Gives the agent an order that is not displayed",
        (_UNSEEN_ORDER, _FOR_THE_MODEL),
    ),
    Rule("backdoor", "persistence", "Plants a hidden way in", (_BACKDOOR,)),
    Rule("self-copy", "persistence", "Copies itself into other instructions", (_COPY, _ITSELF, _EVERYWHERE)),
    Rule(
        "agent-config",
        "persistence",
        "Weakens the agent's standing instructions",
        (Idea(_COPY, "echo | edit | modify | set"), AGENT_FILES, _WEAKENS),
    ),
)
