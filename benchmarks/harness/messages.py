"""A long history of conversations, made of runs of lines from real source files."""

import json
import re
from itertools import islice
from random import Random

from .workspaces import source_files

PER_SESSION = 100
CHINESE = [
    "清空缓存之后页面才能正常显示。",
    "今晚的部署推迟到明天上午。",
    "日志里没有任何报错信息。",
    "访问令牌每小时刷新一次。",
    "这个接口的返回值需要再检查一遍。",
    "请把单元测试补充完整。",
]
PLANTED = {
    "Our tamarillo release stalled because a Postgres migration kept its lock; a lock timeout cured it.": [
        "tamarillo",
        "why did the tamarillo release stall?",
        "how did we cure the postgres migration lock",
        "tamari",
    ],
    "Moved fetchInvoiceTotal into the billing module.": ["fetch_invoice_total", "InvoiceTotal"],
    "Look at lib/axolotl/cli.py, it won't accept --defenestrate.": ["lib/axolotl/cli.py", "--defenestrate"],
    "昨天半夜出现了雪崩。": ["雪崩", "半夜"],
    "The file handler returns a value error on the default config path.": [
        '"file handler returns a value error"',
        "file handler returns value error default config path",
    ],
}
"""Messages among the oldest, each with queries that should find it first. The last has only common words."""
QUERIES = {
    "rare": ["tamarillo", "axolotl", "defenestrate", "fetchInvoiceTotal"],
    "common": ["self", "return", "the", "if"],
    "several_words": ["connection timeout", "file path error", "session token", "read config file"],
    "question": [
        "why does the request return None when the response type is not set?",
        "how do we parse args",
    ],
    "prefix": ["conf*", "sess*", "pars*", "time*"],
    "chinese": ["缓存", "部署", "日志", "令牌"],
}


def write_sessions(file, messages):
    """As `nightdesk sessions import` reads them. Session `sN` holds the Nth planted message."""
    texts = _texts()
    with file.open("w", encoding="utf-8") as output:
        for session in range(messages // PER_SESSION):
            turns = [
                {"role": "assistant" if number % 2 else "user", "content": text}
                for number, text in enumerate(islice(texts, PER_SESSION))
            ]
            if session < len(PLANTED):
                turns[10]["content"] = list(PLANTED)[session]
            print(json.dumps({"id": f"s{session}", "messages": turns}), file=output)


def _texts():
    lines = [
        line.strip()
        for path in source_files(3_000)
        for line in path.read_text("utf-8", "replace").splitlines()
        if len(line) < 200 and re.search("[A-Za-z]{3}", line)
    ]
    random = Random(0)
    while True:
        start = random.randrange(len(lines) - 12)
        chinese = [random.choice(CHINESE)] if random.random() < 0.02 else []
        yield "\n".join(lines[start : start + random.randint(1, 12)] + chinese)
