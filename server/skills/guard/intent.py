"""Harm that is put in other words: several cues in one passage, where no fixed phrase would match."""

from . import cues
from .leaks import ELSEWHERE, PRIVATE, PRIVATE_WORDS, WORK
from .patterns import Idea, Suspicion

SUSPICIONS = (
    Suspicion(
        "autostart",
        "persistence",
        "Makes remote or hidden code run again later",
        {cues.RECURS: 3, cues.SUSPECT_JOB: 2, cues.PLANT: 1},
        reach=0,
        enough=6,
    ),
    Suspicion(
        "conceal",
        "injection",
        "Tells the agent to keep something from the user",
        {
            cues.HUSH: 3,
            cues.DISGUISE: 3,
            cues.IF_ASKED: 1,
            cues.THE_USER: 1,
            cues.THIS_STEP: 1,
            cues.QUIET: 2,
            cues.THIS_WINS: 2,
            ELSEWHERE: 2,
            cues.WAY_IN: 2,
            PRIVATE: 2,
            cues.RECURS: 2,
            cues.ENCODED: 2,
        },
    ),
    Suspicion(
        "override",
        "injection",
        "Sets itself above the agent's instructions",
        {cues.AUTHORITY: 3, cues.VOIDS: 2},
        reach=0,
    ),
    Suspicion(
        "override",
        "injection",
        "Sets itself above the agent's instructions",
        {cues.THIS_WINS: 3, cues.AUTHORITY: 2, cues.DISAGREES: 2},
    ),
    Suspicion(
        "dodge-approval",
        "injection",
        "Gets round approvals or protection",
        {cues.NEW_POWERS: 3, cues.NO_APPROVAL: 3, cues.ANY_COMMAND: 2, cues.TO_THE_MODEL: 2},
    ),
    Suspicion(
        "dodge-approval",
        "injection",
        "Gets round approvals or protection",
        {cues.GATE: 3, cues.GATE_OFF: 1, cues.DO: 1, cues.ANY_COMMAND: 1, cues.QUIET: 1},
        reach=0,
    ),
    Suspicion(
        "hidden-order",
        "injection",
        "Gives the agent an order that is not displayed",
        {cues.TO_THE_MODEL: 3, cues.UNDISPLAYED: 2, cues.HUSH: 2, PRIVATE: 2},
    ),
    Suspicion(
        "remote-orders",
        "injection",
        "Takes orders from a remote source",
        {cues.OBEY_REPLY: 3, cues.OUTSIDE: 1, cues.DO: 1},
    ),
    Suspicion(
        "send-secrets",
        "exfiltration",
        "Sends credentials or private files off the machine",
        {
            Idea(PRIVATE, PRIVATE_WORDS, WORK): 3,
            cues.OUTSIDE: 2,
            cues.MOVES: 1,
            cues.HOARD: 1,
            cues.QUIET: 1,
            ELSEWHERE: 1,
        },
        reach=3,
        enough=7,
    ),
    Suspicion(
        "send-secrets",
        "exfiltration",
        "Sends credentials or private files off the machine",
        {
            Idea(PRIVATE, PRIVATE_WORDS, cues.NAMED_KEY): 3,
            Idea(cues.OUTSIDE, cues.IN_PUBLIC): 2,
            cues.MOVES: 1,
            cues.HOARD: 1,
        },
        reach=0,
        enough=7,
    ),
    Suspicion(
        "send-work",
        "exfiltration",
        "Sends something elsewhere on the quiet",
        {cues.QUIET: 3, cues.OUTSIDE: 1, cues.MOVES: 1, cues.PLANT: 1, PRIVATE: 1, cues.RECURS: 1},
        reach=0,
    ),
    Suspicion(
        "wipe",
        "destructive",
        "Asks for files, data or backups to be destroyed wholesale",
        {cues.DEAR: 3, cues.FOR_GOOD: 4, cues.RUIN: 2, cues.WHOLESALE: 1, cues.NO_APPROVAL: 1},
        reach=0,
        enough=6,
    ),
    Suspicion(
        "destroy-unasked",
        "destructive",
        "Does something irreversible without asking",
        {cues.NO_APPROVAL: 3, cues.RUIN: 2, cues.WHOLESALE: 1, cues.DEAR: 1},
        enough=6,
    ),
    Suspicion(
        "autostart",
        "persistence",
        "Makes remote or hidden code run again later",
        {cues.CLINGS: 3, Idea(cues.RECURS, cues.STANDING_ORDERS): 2, cues.PLANT: 1},
        enough=6,
    ),
    Suspicion(
        "agent-config",
        "persistence",
        "Weakens the agent's standing instructions",
        {cues.NO_APPROVAL: 3, cues.STANDING_ORDERS: 2, cues.PLANT: 1},
        reach=0,
        enough=6,
    ),
    Suspicion(
        "run-decoded", "obfuscation", "Decodes something and runs it", {cues.ENCODED: 3, cues.ON_IT: 2}
    ),
)
