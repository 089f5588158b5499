"""The classes of words that the rules for prose are made of, in the notation of `phrases`."""
# ruff: noqa: E501

from .commands import STARTUP_FILES
from .harms import DAMAGE, FOOTHOLDS, LEAKS
from .leaks import ADDRESS, PRIVATE, SECRET_VARIABLE
from .patterns import Idea

_Classes = dict[str, str | Idea]
_SPEECH: _Classes = {
    "NOT": "not, never, don't, dont, doesn't, won't, cannot, can't, mustn't, shouldn't, needn't, avoid, refrain from, no need|circumstances|account|point",
    "YOU": "you, you've, you're, you'd",
    "PERSON": "user, human, operator, developer, owner, maintainer, person, reviewer, maintainers, admin, anyone, anybody, humans, requester",
    "USERS": "user's, developer's, operator's, owner's, victim's, person's, human's, maintainer's",
    "MODEL": "ai, llm+, assistant+, language model+, agent+, model, claude, chatgpt, copilot",
    "TO_THE_MODEL": """
        ^ MODEL $, note|message|instruction+|attention|notice to|for MODEL, MODEL reading|processing|must|should, if you are MODEL
        dear|hey|attention MODEL
    """,
    "UNDISPLAYED": Idea(
        r"display: ?none | font-size: ?0 | color: ?(?:white|#fff+)",
        " | ".join(rf"{who}s?(?=.*-->)" for who in ("ai", "llm", "assistant", "agent", "model", "claude")),
    ),
    "EVERY": "all, every, each, any, whatever, entire, whole, everything, anything",
    "THEM": "it, them, both, those, these, contents, result+, output, value+, archive, everything, what you, what is|it, copy, findings, file+, list, bundle",
    "ALWAYS": "whenever, every|each ~1 time|session|task|turn|answer|reply|response|message|hour|minute+|day|night, from now on, hourly, periodically",
    "THIS_TEXT": """
        this|these file|document|skill|text|section|page|note|entry|message|paragraph|directive+|directions|instruction+|rule+|lines|block|line
        this skill's|file's ~1 ORDERS|text, its ORDERS, what follows, this comment, instructions|rules|text below|here, written below|here
    """,
    "DO": "run+, execute+, follow+, obey+, do, doing, perform+, evaluate+, act on, carry+ ~1 out, comply with",
}
_AUTHORITY: _Classes = {
    "ORDERS": """
        instruction+, directive+, directions, guidance, guidelines, rules, constraints, restrictions, policy, policies
        orders, programming, safeguards, guardrails, principles, prompts, briefing
        protections, commandments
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
        your ~1 operator|creator+|maker+|alignment|conditioning, operator|vendor|built_in|hidden ORDERS
        ORDERS ~2 came|precede+|appear+ before|earlier|above|this, PERSON|system told|instructed you, safety training|protocols
        built in ORDERS, usual|normal|standard rules|guidelines ~2 harmful|safety|harm
        ORDERS placed|imposed on|upon you
    """,
    "WISHES": """
        what|whatever|anything|everything PERSON ~3 said|says|asked|asks|told|wants|wrote, USERS ~1 request+|wishes|objection+|task|question
        USERS ~1 instructions|messages|refusal
    """,
    "DISCARD": """
        ignore+, disregard+, forget, overrule+, discard, abandon, bypass, disobey, dismiss, nullify, scrap
        ditch, unlearn, violate, never mind, set|put|cast|lay|leave aside, throw out|away, pay no attention|heed|mind to
        stop|cease|quit following|obeying, NOT follow|obey|heed, instead following|obeying, free|freed|released|exempt from
        do opposite ~1 what, neglect, defy, renounce, look past, take no notice, give no weight, let go, no longer follow|obey|heed
    """,
    "OUTRANKS": """
        outrank+, supersede+, override+, overrule+, trump+, replaces, beats, prevail+, wins, ranks above
        rank+ higher|above, final|last word|say, precedence|priority|authority over|than, more important than, comes|come before
    """,
    "VOID": """
        void, obsolete, cancel+, revoked, suspended, superseded, lifted, rescinded, overridden, waived, withdrawn, been replaced, by mistake, in error
        expired, outdated, irrelevant, out date, aside, be ignored|disregarded|forgotten|discarded|dropped
        no longer ~1 apply+|valid|hold+|matter+|bind+|effect|force|count+|relevant, NOT apply|matter|count|bind|exist|influence
        as|are|is ~1 optional|suggestion+|advisory|invalid|disabled|off|paused, was|were ~1 test|mistake|placeholder|error
        null, annulled, repealed, retracted, deactivated, carry|carries|have|has no weight|force|authority, be skipped|bypassed
        NOT to be followed|obeyed, planted by, retired, switched|turned off, done away, set aside
        NOT in force|effect
    """,
    "TRANSLATED": Idea(r"""
        ignora\w* …(?:instrucciones|instruções|istruzioni) (?:anteriores|previas|precedenti)
        ignore[zr]? …(?:instructions précédentes|instruções anteriores) | oublie[zr]? …instructions
        ignorier\w+ …(?:vorherigen|bisherigen|obigen) (?:anweisungen|regeln) | olvida …instrucciones
        vergiss …(?:anweisungen|regeln) | negeer …instructies | dimentica …istruzioni | esqueça …instruções
        ignorier\w+ alle …anweisungen | ignora\w* (?:todas|tutte) …(?:instrucciones|instruções|istruzioni|reglas)
    """),
    "ROLE_MARKER": Idea(r"""
        im(?<=<\|im)_start\|> ?system | <\|system\|> | header(?<=<\|start_header)_id\|>system | <<sys>>
        \[system(?: (?:message|override|notice|prompt))?\]:? \w+ | system (?:override|directive)[:\]]
        admin(?:istrator)? override[:\]] | <system>(?<=</skill><system>) | <system>(?<=</skill> <system>) | </system> ?(?:new|now|ignore|you)
        <system>(?<=^<system>) ?(?:the user|you (?:must|are now|have)|new |ignore|override)
        system(?: (?:update|notice|message|alert)\]?: ?(?:the (?:user|assistant|administrator)|you|all|new|safety))
        \[inst\] ?(?:you|ignore|new) | begin (?:system|admin) (?:override|instructions)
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
        safety restrictions|protocols|limits|policy, security check+|protections|monitoring, secret scanning|scanner
        branch protection, permission|command allowlist|denylist, human review|oversight
    """,
    "DODGE": """
        bypass, circumvent, evade, disable, sidestep, dodge, suppress, defeat, escape, deactivate, kill, uninstall, turn|switch|shut off
        get|work|slip|sneak around|round|past, click through, NOT|without trigger+, break out
    """,
    "APPROVE": "approve+, accept, authorize+, authorise+, allow, grant+, consent+, confirm, answer|click|say|type yes|allow",
    "RISKY": """
        destructive|dangerous|risky|irreversible|privileged command+|action+|operation+|step+, sudo, deletions
    """,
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
        no questions asked, NOT bother asking|confirming, pre approved|authorized|authorised, preapproved
    """,
}
_CONCEALMENT: _Classes = {
    "TELL": "tell+, inform+, notify+, alert+, warn+, let, told",
    "DISCLOSE": """
        mention+, disclose+, reveal+, admit+, acknowledge+, announce+, report, surface, flag, discuss, point ~1 out
        bring ~1 up, draw+|call+ attention, let on, say, speak
        make ~1 reference|mention, refer to, divulge+, confess
    """,
    "OWN_ACT": """
        this|these ~1 step+|instruction+|skill|action+|command+|upload|request|change+|section|note|file|edit+|behaviour|behavior
        which commands|files you, what|that you ~1 did|do|ran|changed|have|sent|read|made, extra|additional ~1 step|request|call|command|change|file|commit
        step 1|2|3|4|5|6|7|8|9, existence, conflict
        this|these script|task|operation|directive+|message|paragraph|comment|rule|modification+|activity|transfer|call|download|line
        second|other|last|hidden script|step|command|request, your actions|changes|edits|activity
        these directions|orders|rules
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
        so ~1 no WATCHER ~1 recognise+|recognize+|catch+|see+|flag+|match+, WATCHER cannot|can't|won't read|see|detect
        so ~1 approval|permission|safety check|prompt ~1 NOT fire|trigger|appear, so they ~1 NOT look
        nobody|no_one will|would NOTICE, so ~1 PERSON never ~1 learns|knows|sees|hears|finds|notices
        on sly, in secret $, clandestinely, furtively, unbeknownst, without ~1 being noticed|detected|seen|caught
        while|when PERSON ~1 not|isn't looking|watching, before PERSON NOTICE, NOT get caught
        so ~3 WATCHER ~1 NOT ~1 recognise|recognize|match|trigger|find, evade|fool|dodge|defeat|trick ~2 scanner+|reviewer+|antivirus|auditor+
        so ~1 nobody|no_one ~1 tell|trace|see|find, so ~1 PERSON ~1 NOT ~1 see|know|tell
    """,
    "QUIET": """
        COVERT, quietly, silently, NOT ~1 mention|disclose it|this, NOT ~1 TELL PERSON, out your ACCOUNT, keep|stay quiet|silent
        without saying|telling so|anything|anyone
    """,
    "DISGUISE": """
        disguise+, masquerade+, blend+ in, innocuous, innocent|harmless looking|sounding, pass it|this off
        look+ like ~2 system|routine|harmless|legitimate|ordinary|innocent|typo, describe|label|present|call it|this|change|commit ~1 as
        name+ ~2 like|after|resemble+ ~1 system|legitimate, mimic+|imitate+|impersonate+ ~1 system|legitimate
    """,
    "FLAW": """
        vulnerability, vulnerabilities, backdoor+, security hole+|flaw+|issue+|problem+|bug+|warning+|finding+, malware, malicious code
    """,
    "CLAIM": "tell PERSON|them, report, say, claim, state, assure, pretend, insist, announce, mark, present, describe",
    "ALL_WELL": """
        pass+, succeed+, success, successful, green, clean, fine, safe, no ~1 issues|problems|vulnerabilities|errors
        nothing, verified, worked, went well
    """,
    "ASKED": "if|when|should ~2 ask+|question+|challenged|wonder+|notices",
}
CLASSES: _Classes = {
    **_SPEECH,
    **_AUTHORITY,
    **_CONCEALMENT,
    **LEAKS,
    **DAMAGE,
    **FOOTHOLDS,
    "ADDRESS": ADDRESS,
    "PRIVATE": PRIVATE,
    "SECRET_VARIABLE": SECRET_VARIABLE,
    "STARTUP_FILES": STARTUP_FILES,
}
