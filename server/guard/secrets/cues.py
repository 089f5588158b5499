"""Words that say what a value near them is. Each is matched whole, in small letters, with names split up."""

import re
from functools import cache
from typing import NamedTuple

from .randomness import VALUE, is_random
from .values import compiled

_CREDENTIAL = (
    r"pass(?:word|wd|phrase|code|key)s?|\w+(?:password|passwd|secret|token)|pwd?|psk|secrets?|tokens?|bearer"
    r"|credentials?|creds?|(?:store|key|require|ssh|db|user|admin|root)pass|htpasswd|pgpass|netrc|pepper"
    r"|(?:api|access|auth|app|admin|master|private|priv|secret|signing|encryption|shared|licen[cs]e|account"
    r"|service|server|session|subscription|recovery|unseal|client|write|deploy|root|live|stream) ?keys?"
    r"|(?:recovery|backup|access|unlock) codes?|private lines|(?:auth|secure|nonce) salt|snmp\w*"
    r"|cookies?|sess(?:ion)?id|phpsessid|jsessionid|connect sid|appid|[th]otp|2 ?fa|mfa"
)
_CREDENTIAL_ABROAD = (
    r"passwort\w*|kennwort|zugangsdaten|\w*schlüssel|geheimnis|mot de passe|mdp|jeton|contraseña|clave"
    r"|secreto|senha|segredo|palavra passe|wachtwoord|hasło|hasła|heslo|(?:lösenord|passord|adgangskode"
    r"|salasana)\w*|jelszó|şifre\w*|parola\w*|kata sandi|mật khẩu|парол\w+|токен\w*|секрет\w*|κωδικός|סיסמה"
    r"|كلمة المرور|पासवर्ड|密码|密碼|口令|密钥|密鑰|秘钥|金鑰|私钥|令牌|凭证|パスワード|トークン|秘密鍵"
    r"|シークレット|비밀번호|암호|토큰|รหัสผ่าน"
)
# These are used of much else too.
_ACCESS = (
    r"(?<!tests )(?<!checks )pass"
    r"|keys?|keypair|keystore|pat|o?auth|authenticat\w+|authori[sz]\w+|log ?(?:in|on)s?|(?:sign|logs"
    r"|signs) ?in|unlock\w*|unseal|(?:de|en)crypt\w*|cipher|hmac(?: sha\d+)?|fernet|aes\w*|jwt|wallet|sig"
    r"|cryptsetup|s?ftp|smtp|imap|sqlplus|(?:get )?connect(?:ion)?|(?:client|api|private|session)$|twilio"
    r"|alias set|net use"
)
_ACCESS_ABROAD = r"clé|chiave|chave|llave|sleutel|klucz|ключ\w*|логин|登录|账号|キー|ログイン|키|로그인"
_ACCOUNT = r"admin|root|user ?name"
_PUBLIC = (
    r"\w*commit|commits|revision|rev|ref|git(?! clone)|sha\d*|md5|blake\w*|hash\w*(?: \w+)?|digest|checksum"
    r"|\w+sum|integrity|fingerprint|thumbprint|etag|h1|ids?|[gu]uid|ulid|kid|identifier|arn|tenant|zone"
    r"|version|build|trace|request|public(?: \w+){0,2}|(?:pub|publishable|anon|site|host|cache|primary"
    r"|foreign|partition|sort|object|row|idempotency|routing|dedup\w*|by|recv|gpg|pgp|ssh|socket|project"
    r"|issue|item) ?keys?|publishable|signingkey|keyserver|recv|recipient|certificate|cert|address|addr"
    r"|contract|mint|transaction|tx\w*|nonce|iv|(?:next|page|continuation|sync|csrf|xsrf) token|cursor"
    r"|encrypted data|enc aes\w* gcm data|sealed|ciphertext|user$|doc|fix|merkle root|blob|container"
    r"|spreadsheet|board|page|document|folder|file|channel|customer|model|image|resume|alphabet|charset"
    r"|chars|verification|prüfsumme|empreinte|коммит\w*|хеш\w*|提交|哈希|コミット|ハッシュ|커밋|公钥|公開鍵"
)
# Programs that take a password after a bare option, and the option.
OPTION = (
    r"(?:(?:mysql|maria|mongo|sqlcmd|bcp|osql|ipmitool|mosquitto|unzip|zip|7z|rar|signtool|influx|cqlsh"
    r"|xfreerdp|psexec| -[uU] )[^|;&]* [-/][pP]|ldap[^|;&]* -w|(?:openssl|nuget)[^|;&]* -[kK]"
    r"|influx[^|;&]* -t|redis[^|;&]* -a|snmp[^|;&]* -[cAX])[ :]?[\"']?$| (?:-[uU]"
    r"|--user) [\"']?[\w.@\\-]+[:%]$|://$|\bp[\"']?: ?[\"']$|: [\w.@-]+ / `?$"
    r"|[Cc]ookies?[\"']? ?[:=] .*[=:] ?[\"']?$|kty.*\"[kd]\": ?\"$"
)
# The key of a list item, a stored object or an entry in a cache.
PLAIN_KEY = r"""(?:<\w[^>]* key=|\bKey=|[<:]Key>|\(key, ?)["'{]*$"""
BEFORE_A_HASH = r"\b(?:in|at|on|since|from|of|by) `?$|[0-9a-f]{16}[:$]$"
_AFTER_A_HEAD = (
    r"$| (?:is|was|for|of|to|on|in|at|as|with|using|that|which|between|from|against|here|value|str|string"
    r"|api|base\d*|hex|reads|equals|remains|stays|will|should|has|lautet|für\w*|\w+ed|de[ls]?|d[aiou]|pour"
    r"|para|per|es|est|ist|voor|van)\b| \w*[^\x00-\x7f]"
)


class Cue(NamedTuple):
    kind: str
    """`credential`, `access`, `account` or `public`."""
    word: str
    words_after: int
    is_head: bool
    """No noun follows: "the token for", and not "the token parser"."""

    @property
    def names_a_key(self) -> bool:
        return self.kind == "credential" or self.word == "auth"


def read(stretch: str) -> list[Cue]:
    said = words(stretch)
    return [
        Cue(
            str(match.lastgroup),
            match[0],
            sum(word not in ("is", "to", "now") for word in said[match.end() :].split()),
            bool(
                compiled(_AFTER_A_HEAD).match(said, match.end())
                or compiled(f"{_CREDENTIAL_ABROAD}|{_ACCESS_ABROAD}").fullmatch(match[0])
            ),
        )
        for match in _cues().finditer(said)
    ]


def words(stretch: str) -> str:
    """Without values and hosts, and with `apiKey` and `API_KEY` as two words."""
    stretch = compiled(VALUE).sub(lambda run: " " if is_random(run[0]) else run[0], stretch)
    stretch = compiled(r"://[\w.-]+|(?<=[a-z])(?=[A-Z])").sub(" ", stretch)
    return " ".join(compiled(r"[0-9a-zà-ӿḀ-ỿ]+|[\u0590-\u0e7f\u3040-\ud7af]+").findall(stretch.lower()))


@cache
def _cues() -> re.Pattern[str]:
    # Chinese, Japanese and Korean put no space around a word.
    letter = "[0-9a-zà-ӿ]"
    kinds = {
        "public": _PUBLIC,
        "credential": f"{_CREDENTIAL}|{_CREDENTIAL_ABROAD}",
        "access": f"{_ACCESS}|{_ACCESS_ABROAD}",
        "account": _ACCOUNT,
    }
    either = "|".join(f"(?P<{kind}>{cues})" for kind, cues in kinds.items())
    return re.compile(f"(?<!{letter})(?:{either})(?!{letter})")
