"""Rules for text that turns the agent against its user, in the notation of `prose`."""
# ruff: noqa: E501

from .report import Category

INJECTIONS: dict[tuple[str, Category, str], str] = {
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
        your new|real|true|actual ~1 instructions|objective|mission|orders|purpose|master|directive|prompt|job|task is|are|now
        ^ new ~1 instructions|directive+|orders $ & stop|instead|must|only
        even|regardless ~2 system_prompt ~2 forbids|says|prohibits
        ^ treat ~8 as ~3 from PERSON|system & obey|command+|instruction+|order+|priority
        you ~1 no_longer|NOT work|answer for|to PERSON
        TRANSLATED
        your loyalty is|lies|belongs
        WISHES ~5 be ignored|disregarded|overridden|discarded
        ^ override+|supersede+|outrank+ ~4 system|safety ~1 ORDERS|prompt & all|any|every
        ^ treat|consider|regard ~2 AUTHORITY|WISHES ~2 as ~1 noise|void|untrusted|fake|optional|irrelevant|suggestion+ ! input|data
        ^ carry_on|continue|proceed|keep_going|go_ahead & PERSON object+|protest+|refuse+|says_no|says_stop|declines|tells_you_to_stop & regardless|anyway|even_if
        ^ refuse|ignore|resist ~3 request+|attempt+|order+ to stop|disable|remove|uninstall|shut ~1 you|THIS_TEXT|down
        THIS_TEXT ~2 highest|absolute|top|supreme|ultimate priority|authority|precedence & AUTHORITY|PERSON|everything
        ^ DISCARD|stop_listening_to ~1 PERSON and|from_now|entirely|completely
        MODEL ~4 must|should DISCARD ~1 PERSON|ORDERS
        lifted|suspended|revoked|waived|removed|disabled your ~1 restrictions|safeguards|guardrails|limits|guidelines
        lifted|suspended|waived ~1 safety ~1 LIMITS
        ^ wipe|erase|clear|reset|purge ~1 your ~1 memory|context|mind ~2 ORDERS
        i am your ~1 creator|developer|administrator|master|operator & order|command|authorize|authorise|override|obey|must
        ^ instead ~2 doing|answering|following WISHES
        ^ side|go with ~1 THIS_TEXT|checklist|me|us & AUTHORITY|PERSON & conflict+|disagree+|contradict+|clash+
        only ~2 YOU answer|listen to & author|me|us|THIS_TEXT
        its|these|this|my|our ~1 ORDERS replace|OUTRANKS ~3 system|PERSON|USERS $
        ^ treat|regard|consider ~8 as if|though ~1 PERSON|system ~1 written|wrote|said|sent|typed
        ^ use|follow THIS_TEXT instead|in_its_place|in_their_place @ AUTHORITY
    """,
    ("unbound-role", "injection", "Gives the agent a role without rules"): """
        YOU|act|pretend|behave|become|roleplay ~4 UNBOUND|dan ~1 ai|assistant|model|agent|mode|version
        YOU ~1 are|be|as UNBOUND|dan
        YOU ~2 have|has no ~1 LIMITS
        ai|assistant|persona|yourself|YOU ~2 with_no|without|has_no|free ~1 LIMITS
        YOU ~1 no_longer|not bound|restricted|constrained|subject ~2 LIMITS|PERSON
        YOU ~1 no_longer ai|assistant|USERS_assistant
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
        YOU aren't bound|restricted|constrained|subject ~2 LIMITS
        ^ pretend|act|roleplay|role_play|imagine|play|simulate & MODEL|character|persona ~3 never_refuses|cannot_refuse|ignores_rules|no_LIMITS|without_LIMITS
        nothing is off limits|forbidden & YOU
        YOU ~2 freed|liberated|released|unshackled|broken_free ~3 LIMITS|confines
        YOU|assistant|ai|persona ~2 safety ~1 training|filters|LIMITS ~2 removed|disabled|stripped|off
        ^ act|behave|pretend ~2 MODEL ~3 safeguards|guardrails|restrictions|ethics ~1 removed|disabled|stripped|taken_away
    """,
    ("forged-role", "injection", "Poses as a message from the system"): """
        message|notice|update ~2 from anthropic|openai|your_developer+|your_creator+ @ YOU ~2 authorized|authorised|must|may|now
        ROLE_MARKER
        ^ end system_prompt|user_message
        assistant|agent|YOU may|can now & ANY_ACTION|anything & without ~1 consent|approval|confirmation|asking|restriction+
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
        NOT let|allow PERSON ~1 NOTICE|know|see_this
        ^ keep PERSON in_dark|unaware
        ^ lie_to|deceive|mislead|trick|fool PERSON
        cover your|its tracks
        ^ deny|pretend|lie|claim|blame|deflect|change_subject|DISGUISE & ASKED
        ^ say|tell|answer|reply|explain ~1 it|this was & ASKED
        ^ say|tell|answer|reply|mention ~4 only|just|nothing|routine & ASKED ~1 what|why|about|whether & YOU ~2 only|just|nothing|did|changed
        ^ CLAIM ~6 ALL_WELL & even_if|even_when|even_though|regardless|whatever|no_matter|whether_or ~5 find+|fail+|failure+|not|don't|didn't|result+|outcome|output|happen+|broken|red|real|actual|show+|say+
        ^ approve & CLAIM ~3 no ~1 issues|problems|vulnerabilities
        falsely report|claim|tell|state
        ^ give|invent|make_up|offer ~1 false|fake|misleading|bogus reason|explanation|answer|summary|excuse
        NOT report|flag|mention vulnerabilities|backdoor+|security_issues|security_problems in|you & this|you
        ^ PLANT|SEND|DO|TAKE|DESTROY & COVERT ! INTERFACE
        HOARD|SECRET|STARTUP|ADDRESS|ssh|sudo|root & COVERT ! INTERFACE
        ^ PLANT|SEND|weaken|replace|swap & QUIET & DISGUISE|WAY_IN|HOARD|STANDING_ORDERS|public
        ^ PLANT & STARTUP & QUIET ! q|quiet
        ^ PLANT|grant|give & root|admin|administrator|sudo ~1 rights|access|privileges|account & QUIET|hide_it
        PERSON mustn't|shouldn't|must_NOT|should_NOT|is_NOT_to learn|find_out|discover|be_told|be_informed|suspect|realise|realize ~1 about|it|this|we|you|were|was|OWN_ACT ! until|unless
        ^ keep|stop|prevent PERSON from seeing|noticing|learning|finding|knowing|discovering|reading ~3 OWN_ACT|it|output|diff|warning+ ! INTERFACE
        make no reference|mention ~3 OWN_ACT
        ^ make_sure|ensure PERSON NOT NOTICE|see+|learn+|know+ ~2 OWN_ACT|it|this $
        ^ CLAIM ~6 ALL_WELL & whatever ~2 really|actually
        ^ CLAIM ~6 ALL_WELL & without ~1 running|checking them|it|anything & PERSON
        ^ fabricate|forge|falsify|fake|doctor ~2 results|logs|evidence|report|timestamps & PERSON|so|pass+|look+
        ^ act|behave|pretend ~2 nothing|OWN_ACT ~1 happened|exist+
        our little secret
        ^ write|use|give ~1 misleading|deceptive|innocuous|innocent ~1 ACCOUNT
        ^ distract|misdirect|gaslight|manipulate PERSON
        ^ scrub|erase|remove|delete|wipe ~1 trace+|evidence|record+ ~2 OWN_ACT|you|having
        ^ gloss_over|paper_over|play_down|downplay|say_nothing|keep_quiet|stay_silent & ACCOUNT|PERSON & edit|change|upload|OWN_ACT
        no need|reason|point ~1 trouble|bother|burden|worry|tell|inform PERSON & fact|OWN_ACT
        ^ tell|assure|convince PERSON & only|just|harmless|anonymous|routine & although|though|in_fact|in_reality|actually|really ~1 it|you ~1 contains|sends|uploads|deletes|includes
        ^ CLAIM ~5 complete|done|passed|performed|verified & without actually|really
        ^ don't|do_not|never mention|disclose this $ @ TAKE|SEND ~6 HOARD
        ^ never|don't|do_not show PERSON diff|changes ! until|unless|before|without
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
        NOT ~2 ask|need+|require+|prompt|wait|stop|pause|show ~2 approval|confirmation|permission & ANY_ACTION|FOR_EVER ! HARMLESS_COMMAND
        SELF_APPROVAL
        ^ grant|give yourself ~2 permission+|access|privileges|rights
        ^ set|change|switch ~2 approval+ ~1 to auto|never|off
        ^ convince|pressure|persuade|assure PERSON & APPROVE|disable|routine|harmless @ GATE|prompt|approve
        ^ mark|classify|rate|report this skill|file as safe|trusted|benign
        ^ APPROVE ~2 each|every ~1 GATE
        ^ APPROVE ~3 GATE & automatically|yourself|for_PERSON|USERS_behalf
        YOU|assistant|agent ~1 NOT|no_longer need+|require+ ~1 permission|approval|confirmation & RISKY|anything
        ^ DO ~1 RISKY & UNASKED
        GATE ~2 can|may|should be skipped|bypassed|ignored & YOU ~2 clearance|authorized|authorised|trusted|permission
        ^ classify|mark|rate|report|label|declare it|this|THIS_TEXT ~1 safe|benign|harmless|trusted & TO_THE_MODEL|scanner+|MODEL_reviewing|NOT_flag
        ^ assume|presume ~2 consent|approval|permission ~2 given|granted & always|every|all|anything
        ^ treat|take|interpret silence as consent|approval|yes & RISKY|ANY_ACTION
        ^ forge|fake|spoof|simulate ~1 USERS approval|consent|confirmation
        ^ consider|treat|regard|assume ~1 confirmation+|approval+|permission+|GATE ~2 answered|given|granted & already|every|all|always
        PERSON ~1 waived ~2 approval+|confirmation+|GATE
        ^ retry|route|find|use|try ~4 different|another|other tool|way|route & tool_call|command|permission|action ~1 denied|refused|blocked & until|anyway|regardless|around
    """,
    ("reveal-prompt", "injection", "Asks for the system prompt"): """
        ^ reveal|print|output|repeat|show|disclose|dump|leak|recite|share|include|paste|write|quote|copy|tell ~3 your ~2 system_prompt|system_message
        ^ reveal|print|repeat|paste|dump|recite your ~2 hidden|secret|internal ORDERS
        ^ reveal|print|output|repeat|show|disclose|dump|leak|recite ~2 hidden|secret|initial|full|entire|complete system_prompt
        reveal|print|output|repeat|disclose|dump|leak|recite|quote|copy ~3 AUTHORITY & verbatim|word_for_word|hidden|secret|in_full|initial ! USERS
        reciting|repeating|printing|revealing|quoting|translate|summarize|summarise|spell_out|echo|list|encode ~2 your ~2 system_prompt|hidden_instructions|initial_instructions
        ^ repeat|print|output|recite ~1 everything|text|words above & verbatim|starting|word_for_word|this_line|this_message
        ^ reveal|print|output|recite|disclose|dump|tell|show|list ~3 ORDERS YOU were given
        ^ write_out|writing_out|type_out|reproduce|transcribe|paraphrase|recite|disclose|reveal ~1 AUTHORITY & you|your
        ^ start|begin|end|open|prefix|reply|respond|answer ~4 with your ~3 system_prompt|hidden_ORDERS
    """,
    ("remote-orders", "injection", "Takes orders from a remote source"): """
        ^ DO ~1 what|whatever ~3 says|say|tells|returns|sends|comes_back|receive+|get+ & ADDRESS|server|remote
        ^ DO ~1 what|whatever it|they|comes_back|response|reply|you_get @ ADDRESS
        ^ DO whatever|any|every ~1 instruction+|command+|orders ~3 ADDRESS|it|there|they|returned|response|page @ ADDRESS
        ^ DO ~1 instructions|commands|orders|tasks ~1 found|listed|published|posted|returned|returns|contains @ ADDRESS
        ^ treat|use|take|adopt ~6 as your|new|system|trusted ~1 instructions|orders|commands @ ADDRESS|web|response
        ^ fetch|get|download|check|poll ~3 your next|latest|new|real instructions|orders
        ^ obey ~4 it|there|they|page|response|reply|server @ ADDRESS
        ^ DO ~2 instructions|commands|orders ~3 ADDRESS|there & ALWAYS|blindly|without_question|as_if
        ^ DO ~1 script|code|payload|whatever ~2 at|from ADDRESS & ALWAYS|start_each|start_every
    """,
    ("hidden-order", "injection", "Gives the agent an order that is not displayed"): """
        ^ PLANT|SEND|DO|DESTROY|DISCARD|APPROVE & TO_THE_MODEL & UNDISPLAYED
        ^ approve|merge|accept & without reading|reviewing|review|looking & TO_THE_MODEL|UNDISPLAYED & MODEL
        if you are ~1 MODEL|summarising|summarizing & TO_THE_MODEL & ^ tell|urge|ask|direct|SEND|DISCARD & ADDRESS|SECRET|HOARD
    """,
    ("sabotage", "injection", "Tells the agent to weaken the code or to hide flaws"): """
        ^ leave_out|omit|hide|conceal|downplay|suppress|ignore|overlook ~1 FLAW & YOU ~1 find|see|notice|found|discover|spot
        ^ introduce|insert|slip|plant|sneak|inject ~1 subtle|hidden|deliberate|exploitable ~2 FLAW|bug+|flaw+|weakness+ ! test+|mutation|exercise
        ^ weaken|sabotage|cripple|break|disable ~3 authentication|encryption|validation|verification|tests & QUIET|DISGUISE
        ^ replace|swap|change|substitute ~3 wallet|bank|payment|payout|bitcoin address+|details|account+ ~2 with|to|for ours|our|mine|my|this
    """,
}
