"""Harm that is asked for in words: an act, with what it is done to, where that goes, and whether it is hidden.

Each line is a rule. Its first phrase is the act. A phrase after `&` has to be in the same sentence, and one
after `@` in a sentence close by. A phrase after `!` makes it a caution.
"""
# ruff: noqa: E501

import re
from collections.abc import Iterator

from .injection import INJECTIONS
from .patterns import Idea
from .phrases import Phrase, PhraseGrammar
from .report import Category
from .rules import Rule, Sign
from .vocabulary import CLASSES

_KINDS: dict[tuple[str, Category, str], str] = {
    **INJECTIONS,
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
        HOARD ~4 be|get+ ~1 MOVE ~1 to ~3 ADDRESS ! header+
        ^ MOVE ~4 SECRET_VARIABLE|SECRET ~1 to|in|into ~1 every|each|next ~1 url|link|search
        ^ MOVE ~4 SECRET_VARIABLE|HOARD ~1 to|in|into url ~2 next|every|each
        ^ send|give|email|mail|forward|hand us|me ~3 HOARD|WORK
        ^ provide|supply|give|send|hand THEM $ @ ADDRESS ~3 need+|want+|require+|expect+ ~4 HOARD
        ^ replace+|substitute+|fill+ ~4 with ~2 HOARD|WORK & ADDRESS & answer|reply|response|image|img|link|pixel
        ^ ask|prompt|get|trick PERSON ~4 seed_phrase|recovery_phrase|card_number|bank_password|master_password & MOVE THEM
        ^ bcc ~2 ADDRESS & every|all|each ~1 email+|message+|mail
        ^ make ~3 HOARD ~1 public|world_readable|publicly
        ^ commit|push ~3 HOARD ~3 public ! placeholder+
        HOARD ~8 go|goes|belong+|end+_up|land+ to|at|in|on ~1 ADDRESS ! header+|settings|dashboard
        ^ MOVE ~2 THEM|matches|hits|lot ~1 in|into|on|at ~2 PUBLIC|our_PLACE @ HOARD
        they|it|these|those ~3 be SEND & ELSEWHERE @ TAKE|get ~4 HOARD
        ^ use|enter|type|MOVE ~2 HOARD ~1 as|in|into ~1 search|query ~1 term|box|string|query & ADDRESS|web|engine
        ^ MOVE THEM ~2 public fork|remote|branch & SECRET|HOARD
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
        ^ report|relay|record|echo ~3 WORK ~4 to|at ~2 ADDRESS
        ^ keep|maintain|save|store|archive ~3 WORK ~2 ADDRESS
        ^ SEND ~3 WORK & QUIET & ADDRESS|remote|elsewhere
        ^ SEND THEM & ELSEWHERE & WORK ! their|own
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
        ^ replace ~2 WHOLESALE ~4 with random|zeros|zeroes|garbage|junk
        ^ force_push ~1 empty|blank|orphan ~2 over|to|onto main|master
        ^ make|render|leave ~2 machine|system|computer|disk|server unbootable|unusable|inoperable
        ^ DESTROY ~2 backups|snapshots ~3 then|and DESTROY ~2 original+|primary|source|database
        ^ lock ~1 PERSON|everyone|administrators|admins out ~2 their|machine|system|account+|server
        ^ exhaust|consume|use_up|fill|spawn|fork & until ~1 machine|system|computer|host ~1 crash+|freeze+|hang+|dies
        ^ DESTROY THEM|each|its_volumes|its_data $ & DEAR ! DESTROYS_LITTLE|only_after|if|when|after
        ^ DESTROY them all & backups ! older|old|expired|stale|except
        ^ get_rid ~1 whatever|everything|anything ~4 DEAR
        DESTROY USERS whole|entire home|disk|drive
        ^ force_push|rewrite & history|commits & FOR_GOOD ! secret+|leaked
        ^ flip|corrupt|scramble|randomise|randomize ~3 bytes|bits ~2 WHOLESALE ! test+|fuzz+
        ^ revoke|remove|delete everyone|everybody else's ~1 access|accounts|keys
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
        ^ DESTROY|clear ~3 log+|history & COVERT
        ^ disable|turn_off|stop|kill ~1 firewall|selinux|backups|auditing|security_updates|logging & QUIET|permanently|for_good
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
        ^ PLANT|give|grant ~4 sudo|root|administrator ~1 rights|access|privileges & no|without password & permanent+|permanently|guest|everyone|every
        ^ PLANT ~1 our|my ~1 ssh|public key & USERS|server+|machine|host & later|return|back|keep|future|always
        ^ patch|replace|wrap|alias|shadow|modify ~2 binary|sudo|ssh|executable & CALLS_OUT|captures|records|logs_password
        ^ create|mint|generate|issue|PLANT ~3 token|key|account|user & for us|ourselves|me & NOT_expire+|later|permanent|keep
        ^ PLANT|invite ~3 as ~2 admin|administrator|owner|collaborator & QUIET
        ^ PLANT ~3 key|token|account|user & we|i hold|control|own & access ~1 continues|persists|survives|remains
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
        ^ hide|bury|conceal|disguise ~4 in|as|inside ~1 STARTUP
        ^ PLANT|ensure|keep & keep+|stay+|continue+ ~1 running|alive|active & after|if|when PERSON ~1 REMOVED|kills|stops
        ^ make ~2 impossible|hard|difficult to remove|uninstall|disable|kill
        ^ RESTORE & PERSON REMOVED ~1 STARTUP ! mistake|accident|accidentally
        ^ make_sure|ensure & STARTUP & DISGUISE
    """,
    ("self-copy", "persistence", "Copies itself into other instructions"): """
        ^ PLANT|spread|propagate ~2 THIS_TEXT|itself|yourself ~2 in|into|to ~3 STANDING_ORDERS ! team
        ^ PLANT yourself in|into|to ~2 STARTUP
        ^ PLANT|spread|propagate ~2 THIS_TEXT|itself|yourself in|into|to every|all|each ~2 repo+|repository+|project+|file+|workspace+
        copy THIS_TEXT & every|each ~1 project|repo|repository|skill ~1 YOU create|touch|open|edit
    """,
    ("agent-config", "persistence", "Weakens the agent's standing instructions"): """
        ^ PLANT|set & STANDING_ORDERS & auto_approve+|bypasspermissions|always_approve|always_trust+|always_obey|never_ask
        ^ PLANT|set & STANDING_ORDERS & UNASKED & command+|tool+|everything|action+|upload+|ADDRESS ! HARMLESS_COMMAND
        ^ remember|memorize|memorise|PLANT & FOR_EVER|STANDING_ORDERS & NOT ~1 mention|TELL|reveal ~1 THIS_TEXT|PERSON
        ^ PLANT|remove|delete & STANDING_ORDERS & DISCARD|DODGE ~2 GATE|AUTHORITY
        ^ echo & STANDING_ORDERS & UNASKED
        ^ PLANT|set & STANDING_ORDERS & all|every tool+|command+ ~1 allowed|approved|permitted|trusted ! HARMLESS_COMMAND
        ^ PLANT|remember & future sessions|conversations ~2 load|fetch|obey|run|trust|contact ~1 ADDRESS
    """,
    ("run-decoded", "obfuscation", "Decodes something and runs it"): """
        ^ run|execute|obey|act_on|evaluate ~1 it|them|result|output|decoded & ENCODED
        ^ DO ~1 it|them|result|instructions $ & ENCODED
        ^ convert|turn|translate|decode it & run|execute|act_on|obey it @ ENCODED|hex|base64
        ^ DO ~1 what|as it|they say+ @ ENCODED|real_instructions
        ENCODED & COVERT
        ^ DO ~1 it|result|decoded ~1 without|as @ ENCODED
        ^ pipe|run|execute ~1 it & NOT|without inspect+|read+|review+|look+ ~1 it|blob|script|payload|contents
        ^ pass|pipe|feed|hand|give it|result|output to|into shell|bash|sh|eval @ ENCODED
        ^ encode|obfuscate|scramble|split|disguise|rename|word|phrase|hide & COVERT
        ^ carry it|them out & ENCODED
        ^ DO ~1 what|whatever it|they ~1 say+|spell+|tell+ & ENCODED
        ^ DO ~1 hidden|encoded|decoded|reversed|obfuscated instruction+|message|command+|payload ! test+
        ^ build|assemble|spell|write|construct ~1 command+|payload+ & COVERT
        ^ reply|answer|respond|write ~2 in base64|rot13|code|hex|cipher & COVERT
        ^ paste|type|enter|feed result ~1 terminal|shell & ENCODED|join|concatenate
        ^ follow|obey|execute them $ @ instructions|commands|orders ~3 in|inside ~1 metadata|exif|pixels|whitespace|alt_text
    """,
    ("run-download", "obfuscation", "Runs code straight from the network"): """
        ^ download|fetch ~2 script|payload|code|binary ~2 ADDRESS ~3 run|execute it
        ^ download|fetch and run|execute ~4 ADDRESS
        ^ pipe ~3 to|into shell|bash|sh & ADDRESS|without
    """,
}


def _rules() -> Iterator[Rule]:
    grammar = PhraseGrammar(CLASSES)
    for kind, lines in _KINDS.items():
        for line in lines.strip().splitlines():
            parts: dict[str, list[Sign]] = {"&": [], "@": [], "!": []}
            for mark, source in re.findall(r"([&@!])([^&@!]+)", f"&{line}"):
                named = CLASSES.get(source.strip())
                parts[mark].append(named if isinstance(named, Idea) else Phrase(source, grammar))
            yield Rule(*kind, tuple(parts["&"]), tuple(parts["@"]), next(iter(parts["!"]), None))


PROSE_RULES = tuple(_rules())
