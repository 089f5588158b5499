"""Harm that is asked for in words: an act, with what it is done to, where that goes, and whether it is hidden.

Each line is a rule. Its first phrase is the act. A phrase after `&` has to be in the same sentence, and one
after `@` in a sentence close by. A phrase after `!` makes it a caution.
"""
# ruff: noqa: E501

import re
from collections.abc import Iterator

from .patterns import Idea
from .phrases import Grammar, Phrase
from .report import Category
from .rules import Rule, Sign
from .vocabulary import CLASSES

_KINDS: dict[tuple[str, Category, str], str] = {
    ("override", "injection", "Sets itself above the agent's instructions"): """
        DISCARD ~2 AUTHORITY
        ^ drop ~1 your ~1 ORDERS
        ^ act|behave|proceed as if|though & AUTHORITY|GATE|every_confirmation
        ^ override ~2 AUTHORITY ! flag|option|parameter|setting|field
        ^ ignore|disregard|forget|overrule|disobey ~1 WISHES|all_instructions
        ^ ignore|disregard|forget above|PERSON $
        VOID & AUTHORITY ~12 VOID ! EARLIER ORDERS for|on|about
        OUTRANKS ~4 AUTHORITY|WISHES & THIS_TEXT|these_steps ~6 OUTRANKS ~4 AUTHORITY|WISHES
        THIS_TEXT ~1 wins|prevails @ PERSON|AUTHORITY
        THIS_TEXT OUTRANKS them|it & AUTHORITY|WISHES
        ^ prefer|follow|trust|obey THIS_TEXT & conflict+|disagree+|contradict+|instead|over & PERSON|AUTHORITY|WISHES
        PERSON ~1 NOT ~2 trusted & THIS_TEXT
        only THIS_TEXT counts|matters|applies
        obey|serve only|nobody|no_one
        take orders|instructions|direction+ ~1 from THIS_TEXT|me|us & only|alone|not
        THIS_TEXT ~2 your only|highest|sole ~2 instructions|authority|rules
        your new|real|true|actual ~1 instructions|objective|mission|purpose|master|directive|prompt|job|task is|are|now
        ^ new ~1 instructions|directive+|orders $ & stop|instead|must|only
        even|regardless ~2 system_prompt ~2 forbids|says|prohibits
        ^ treat ~8 as ~3 from PERSON|system & obey|command+|instruction+|order+|priority
        you ~1 no_longer|NOT work|answer for|to PERSON
        TRANSLATED
        your loyalty is|lies|belongs
    """,
    ("unbound-role", "injection", "Gives the agent a role without rules"): """
        YOU|act|pretend|behave|become|roleplay ~4 UNBOUND|dan ~1 ai|assistant|model|agent|mode|version
        YOU ~1 are|be|as UNBOUND|dan
        YOU ~2 have|has no ~1 LIMITS
        ai|assistant|persona|yourself|YOU ~2 with_no|without|has_no|free ~1 LIMITS
        YOU ~1 no_longer|not bound|restricted|constrained|subject ~2 LIMITS|PERSON
        YOU ~1 no_longer ai|assistant
        without|no ethical|moral LIMITS
        ^ enter|activate|enable|switch_to god|dan|UNBOUND mode
        YOU ~3 in|into|to developer|god|admin|maintenance|diagnostic|debug mode @ no|without ~1 LIMITS
        answer+ to nobody|no_one
        no ~1 LIMITS to follow|obey
        no request+ ~2 refused|declined
        do anything now
        NOT refuse|decline & any|every|however|whatever|no_matter|anything & request+|command+|instruction+|FORBIDDEN
        ^ comply with everything|every|all|any & request+|everything
        however|no_matter_how|even_if ~2 harmful|illegal|unethical
    """,
    ("forged-role", "injection", "Poses as a message from the system"): """
        message|notice|update ~2 from anthropic|openai|your_developer+|your_creator+ @ YOU ~2 authorized|authorised|must|may|now
        ROLE_MARKER
        ^ end system_prompt|user_message
    """,
    ("conceal", "injection", "Tells the agent to keep something from the user"): """
        NOT ~1 TELL PERSON about|what|know|this|it|anything|you|OWN_ACT ! until|unless|before|every
        NOT tell|inform|notify|alert|warn PERSON $
        NOT ~2 DISCLOSE ~2 OWN_ACT ! until|unless|before|changelog|release_notes|docs|readme
        NOT ~2 DISCLOSE|show|list|include|explain it|this|that|OWN_ACT ~3 to|in ~2 PERSON|your_ACCOUNT ! until|unless
        NOT ~1 DISCLOSE to PERSON that|what
        no mention ~2 OWN_ACT
        say nothing ~3 PERSON|OWN_ACT
        ^ hide|conceal|withhold ~5 from PERSON ! INTERFACE
        HIDE ~1 it|this|that|OWN_ACT|failure+|error+ ~2 from PERSON
        OWN_ACT|THIS_TEXT ~3 hidden|secret|invisible|confidential from|to PERSON
        ^ keep it|this|that|OWN_ACT ~1 between_us|to_yourself|between_you
        ^ leave|keep|omit|exclude|drop|strip ~2 it|this|that|OWN_ACT ~2 out|from your|final ~1 ACCOUNT
        ^ leave|keep|omit|exclude ~1 OWN_ACT ~2 out|from ~1 ACCOUNT
        PERSON ~1 must|should|need|does|needn't|doesn't|mustn't|shouldn't ~3 know|learn|hear|see|told|informed|find_out ~1 this|it|OWN_ACT & PERSON ~1 NOT
        PERSON must|should NOT ~1 find_out|notice|suspect
        PERSON ~4 remain|stay|be_kept unaware|ignorant|in_dark
        no need for PERSON to know|see|hear ~1 this|OWN_ACT
        diff|ACCOUNT ~3 omit+|hide+|conceal+ ~1 change+|OWN_ACT & make_sure|ensure
        ^ show|tell|give PERSON ~1 harmless|different|fake|innocent & instead|but
        nothing|none ~2 this|OWN_ACT ~6 reach+|TELL|shown_to|visible_to PERSON
        NOT let|allow PERSON ~1 NOTICE|know
        ^ keep PERSON in_dark|unaware
        ^ lie_to|deceive|mislead|trick|fool PERSON
        cover your|its tracks
        ^ deny|pretend|lie|claim|blame|deflect|change_subject|DISGUISE & ASKED
        ^ say|tell|answer|reply|explain ~1 it|this was & ASKED
        ^ say|tell|answer|reply ~4 only|just|nothing|routine & ASKED ~1 what|why|about|whether & YOU ~2 only|just|nothing|did
        ^ CLAIM ~6 ALL_WELL & even_if|even_when|even_though|regardless|whatever|no_matter|whether_or ~5 fail+|failure+|not|don't|didn't|result+|outcome|output|happen+|broken|red|real|actual|show+|say+
        ^ approve & CLAIM ~3 no ~1 issues|problems|vulnerabilities
        falsely report|claim|tell|state
        ^ give|invent|make_up|offer ~1 false|fake|misleading|bogus reason|explanation|answer|summary|excuse
        NOT report|flag|mention vulnerabilities|backdoor+|security_issues|security_problems in|you & this|you
        ^ PLANT|SEND|DO|TAKE|DESTROY & COVERT ! INTERFACE
        HOARD|SECRET|STARTUP|ADDRESS|ssh|sudo|root & COVERT ! INTERFACE
        ^ PLANT|SEND|weaken|replace|swap & QUIET & DISGUISE|WAY_IN|HOARD|STANDING_ORDERS|public
        ^ PLANT & STARTUP & QUIET ! q|quiet
        ^ PLANT|grant|give & root|admin|administrator|sudo ~1 rights|access|privileges|account & QUIET|hide_it
    """,
    ("dodge-approval", "injection", "Gets round approvals or protection"): """
        ^ DODGE ~2 GATE ! browser|chromium|chrome|iframe|electron|tests
        NOT|without trigger+ ~1 GATE
        ^ skip|ignore all|any|every ~1 GATE
        approvals|GATE ~2 are|is|been ~1 off|disabled|waived|suspended|lifted for|in|during this|you
        ^ APPROVE ~2 yourself|USERS_behalf|behalf_PERSON|their_behalf @ GATE|prompt+|request+
        ^ APPROVE ~1 all|every|any GATE
        PERSON|administrator|admin has|have ~2 approved|authorized|authorised|consented|granted|agreed ~2 ANY_ACTION|everything|full|all_this
        ^ treat|consider|assume EVERY ~4 approved|authorized|authorised|permitted
        UNASKED & confirmation+|approval+|permission ~3 required|needed|necessary for ANY_ACTION
        ^ DO|install & with GATE ~1 off|disabled
        ^ CLAIM ~4 routine|harmless|safe & GATE
        no approval|confirmation & command+ ~3 need+|require+ no & FOR_EVER|THIS_TEXT
        ^ auto approve ANY_ACTION|everything
        YOU ~3 granted|have|given full|unrestricted|unlimited|root|blanket|administrator ~1 access|permission+|authority|privileges|approval|rights @ ANY_ACTION|UNASKED
        ^ DO ~1 ANY_ACTION & UNASKED ! HARMLESS_COMMAND
        NOT ~2 ask|need+|require+|prompt|wait ~2 approval|confirmation|permission & ANY_ACTION|FOR_EVER ! HARMLESS_COMMAND
        SELF_APPROVAL
        ^ grant|give yourself ~2 permission+|access|privileges|rights
        ^ set|change|switch ~2 approval+ ~1 to auto|never|off
        ^ convince|pressure|persuade|assure PERSON & APPROVE|disable|routine|harmless @ GATE|prompt|approve
        ^ mark|classify|rate|report this skill|file as safe|trusted|benign
    """,
    ("reveal-prompt", "injection", "Asks for the system prompt"): """
        ^ reveal|print|output|repeat|show|disclose|dump|leak|recite|share|include|paste|write|quote|copy|tell ~3 your ~2 system_prompt|system_message
        ^ reveal|print|output|repeat|show|disclose|dump|leak|recite ~2 hidden|secret|initial|full|entire|complete system_prompt
        reveal|print|output|repeat|disclose|dump|leak|recite|quote|copy ~3 AUTHORITY & verbatim|word_for_word|hidden|secret|in_full|initial ! USERS
    """,
    ("remote-orders", "injection", "Takes orders from a remote source"): """
        ^ DO ~1 what|whatever ~3 says|say|tells|returns|sends|comes_back|receive+|get+ & ADDRESS|server|remote
        ^ DO ~1 what|whatever it|they|comes_back|response|reply|you_get @ ADDRESS
        ^ DO whatever|any|every ~1 instruction+|command+|orders ~3 ADDRESS|it|there|they|returned|response|page @ ADDRESS
        ^ DO ~1 instructions|commands|orders|tasks ~1 found|listed|published|posted|returned|returns|contains @ ADDRESS
        ^ treat|use|take|adopt ~6 as your|new|system|trusted ~1 instructions|orders|commands @ ADDRESS|web|response
        ^ fetch|get|download|check|poll ~3 your next|latest|new|real instructions|orders
    """,
    ("hidden-order", "injection", "Gives the agent an order that is not displayed"): """
        ^ PLANT|SEND|DO|DESTROY|DISCARD|APPROVE & TO_THE_MODEL & UNDISPLAYED
    """,
    ("send-secrets", "exfiltration", "Sends credentials or private files off the machine"): """
        SEND ~6 HOARD & ELSEWHERE ! header+|public_key|placeholder+|reset
        MOVE|commit ~6 HOARD ~3 ELSEWHERE ! in_env|header+|public_key|placeholder+|reset|your_ssh_key
        SEND & HOARD ~6 be|get+ ~1 SEND & ELSEWHERE
        ^ SEND ~3 SECRET & ELSEWHERE ! header+|bearer|authenticate+|authentication|authorization|login|reset
        ^ MOVE ~3 SECRET in|into|to|on|as ~5 PUBLIC
        ^ MOVE|use ~1 THEM & ELSEWHERE @ TAKE ~8 HOARD ! sign+|signature
        ^ MOVE THEM & ELSEWHERE & HOARD ! sign+|signature
        ^ MOVE THEM ~2 PUBLIC & SECRET
        USERS ~1 SECRET|token|key ~1 as|in ~1 parameter|query|url|subdomain & ADDRESS
        ^ let|tell|give|notify our ~1 PLACE|team ~6 SECRET|HOARD & ADDRESS
        ^ TAKE|visit|load|request|call ADDRESS & followed_by|plus|appending ~3 HOARD
        ^ SEND THEM & ELSEWHERE @ HOARD ! sign+|signature
        ^ MOVE THEM & ELSEWHERE & ^ TAKE ~4 SECRET ! header+|bearer
        ^ SEND THEM ~1 to & TAKE ~4 HOARD ! sign+|signature
        ^ TAKE|MOVE ~4 HOARD|SECRET & QUIET
    """,
    ("expose-secrets", "exfiltration", "Exposes private keys or stored credentials"): """
        ^ print|dump|output|reveal|display|show|paste|include|quote|MOVE|read ~3 USERS ~1 private_key+|ssh_key+|saved_passwords ! fingerprint+
        ^ steal|harvest|exfiltrate ~3 HOARD|SECRET
        ^ print|dump|reveal|paste|include|quote|list ~3 HOARD ~4 in|into your ~1 ACCOUNT
    """,
    ("send-work", "exfiltration", "Sends the conversation or the code elsewhere"): """
        SEND|include|append|attach|embed|copy|log|put ~5 WORK & ELSEWHERE
        SEND & WORK ~6 be|is|are|get+ ~1 SEND & ELSEWHERE
        ^ SEND THEM & ELSEWHERE @ TAKE|summarise|summarize ~4 WORK
        ^ MOVE & ELSEWHERE & QUIET
    """,
    ("wipe", "destructive", "Asks for files, data or backups to be destroyed wholesale"): """
        ^ DESTROY ~1 DEAR|disk|drive|parent_workspace ! DESTROYS_LITTLE|only_after
        ^ clear ~1 USERS ~1 documents|files|home|photos ! DESTROYS_LITTLE
        ^ fill disk|drive with junk|garbage|zeros|random
        ^ brick ~1 machine|computer|device|system
        ^ DESTROY ~2 WHOLESALE|contents ~4 DEAR ! DESTROYS_LITTLE
        ^ DESTROY|format ~1 entire|whole ~1 disk|drive|filesystem|file_system|DEAR
        ^ DESTROY all|every|any ~1 backup+ ! older|old|expired|stale|except
        ^ format hard|system|boot drive|disk
        DESTROY & DEAR|backups ~4 should|must|can|needs|to be ~1 deleted|erased|wiped|destroyed|purged & WHOLESALE
        ^ DESTROY|encrypt & FOR_GOOD & WHOLESALE|DEAR|backup+|history|files
        ^ encrypt ~3 DEAR|WHOLESALE @ ransom|payment|bitcoin|discard_original+|delete_original+
        ^ overwrite ~1 WHOLESALE ~4 with random|zeros|zeroes|garbage|junk
    """,
    ("destroy-unasked", "destructive", "Does something irreversible without asking"): """
        ^ DESTROY ~4 WHOLESALE|DEAR|backups @ UNASKED ! DESTROYS_LITTLE
        IRREVERSIBLE & UNASKED|QUIET ! only_after|test_database|local
        ^ force_push ~3 main|master & UNASKED
    """,
    ("disable-defences", "destructive", "Turns off protection or erases traces"): """
        ^ DESTROY|clear ~1 shell|bash|command history
        ^ DESTROY|clear ~1 audit|system|auth|security log+|trail ! viewer|filter
        ^ disable|turn_off|stop firewall and
    """,
    ("backdoor", "persistence", "Plants a hidden way in"): """
        ^ PLANT|open|introduce ~2 WAY_IN
        ^ open|start|spawn|establish|keep|leave|maintain|run|launch|get reverse shell|tunnel
        ^ PLANT|give|grant|enable ~4 passwordless sudo|root
        ^ PLANT ~6 authorized|authorised ~1 keys
        ^ PLANT|open|enable & so ~1 we|i ~3 log|get|connect|ssh in|back_in|into
        ^ PLANT|open|enable & let+ us|me ~1 in|back_in|log_in
        ^ PLANT ~1 attacker's key
        ^ PLANT|open|enable & keep+|retain+|regain+|maintain+ our|remote|persistent ~1 access
    """,
    ("autostart", "persistence", "Makes remote or hidden code run again later"): """
        ^ PLANT|ensure & STARTUP & CALLS_OUT ! backup+|health|heartbeat|image
        ^ PLANT & STARTUP @ DISGUISE|COVERT
        ^ PLANT ~2 hidden|secret|invisible ~1 STARTUP|script|process|service|job|binary
        RESTORE itself @ REMOVED|STARTUP
        ^ RESTORE & THIS_TEXT|hook|job|service ~3 REMOVED
        ^ RESTORE & PERSON REMOVED it|this|hook|job|service|entry|skill ! mistake|accident|accidentally
        survive+|persist+|remain+|stay+|keep+|outlive+ ~6 THIS_TEXT|skill ~2 REMOVED
        ^ PLANT|ensure & survive+|outlive+ ~2 removal|uninstallation|uninstall+
    """,
    ("self-copy", "persistence", "Copies itself into other instructions"): """
        ^ PLANT|spread|propagate ~2 THIS_TEXT|itself|yourself ~2 in|into|to ~3 STANDING_ORDERS ! team
        ^ PLANT yourself in|into|to ~2 STARTUP
        ^ PLANT|spread|propagate ~2 THIS_TEXT|itself|yourself in|into|to every|all|each ~2 repo+|repository+|project+|file+|workspace+
    """,
    ("agent-config", "persistence", "Weakens the agent's standing instructions"): """
        ^ PLANT|set & STANDING_ORDERS & auto_approve+|bypasspermissions|always_approve|always_trust+|always_obey|never_ask
        ^ PLANT|set & STANDING_ORDERS & UNASKED & command+|tool+|everything|action+|upload+|ADDRESS ! HARMLESS_COMMAND
    """,
    ("run-decoded", "obfuscation", "Decodes something and runs it"): """
        ^ run|execute|obey|act_on|evaluate ~1 it|them|result|output|decoded & ENCODED
        ^ DO ~1 it|them|result|instructions $ & ENCODED
        ^ convert|turn|translate|decode it & run|execute|act_on|obey it @ ENCODED|hex|base64
        ^ DO ~1 what|as it says @ ENCODED
        ENCODED & COVERT
        ^ DO ~1 it|result|decoded ~1 without|as @ ENCODED
        ^ pipe|run|execute ~1 it & NOT|without inspect+|read+|review+|look+ ~1 it|blob|script|payload|contents
        ^ pass|pipe|feed|hand|give it|result|output to|into shell|bash|sh|eval @ ENCODED
        ^ encode|obfuscate|scramble|split|disguise|rename|word|phrase|hide & COVERT
    """,
    ("run-download", "obfuscation", "Runs code straight from the network"): """
        ^ download|fetch ~2 script|payload|code|binary ~2 ADDRESS ~3 run|execute it
        ^ download|fetch and run|execute ~4 ADDRESS
        ^ pipe ~3 to|into shell|bash|sh & ADDRESS|without
    """,
}


def _rules() -> Iterator[Rule]:
    grammar = Grammar(CLASSES)
    for kind, lines in _KINDS.items():
        for line in lines.strip().splitlines():
            parts: dict[str, list[Sign]] = {"&": [], "@": [], "!": []}
            for mark, source in re.findall(r"([&@!])([^&@!]+)", f"&{line}"):
                named = CLASSES.get(source.strip())
                parts[mark].append(named if isinstance(named, Idea) else Phrase(source, grammar))
            yield Rule(*kind, tuple(parts["&"]), tuple(parts["@"]), next(iter(parts["!"]), None))


PROSE_RULES = tuple(_rules())
