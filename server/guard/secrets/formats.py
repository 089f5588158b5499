"""Finds keys in a vendor's format, and private keys."""

import re
from collections.abc import Iterator
from functools import cache

from ..runs import Runs
from .values import Secret, compiled, is_placeholder, looks_generated

# Kind, the literal that starts it, and the rest.
_FORMATS = (
    ("API key", "sk-", r"(?:ant-[a-z]+\d\d-|proj-|svcacct-|admin-|or-v1-)?[\w-]{20,}"),
    ("Stripe key", "sk_", r"(?:live|test)_[A-Za-z0-9]{16,}"),
    ("Stripe key", "rk_live_", r"[A-Za-z0-9]{16,}"),
    ("webhook secret", "whsec_", r"[A-Za-z0-9+/]{24,}"),
    ("GitHub token", "gh", r"[pousr]_[A-Za-z0-9]{30,}"),
    ("GitHub token", "github_pat_", r"\w{30,}"),
    ("GitLab token", "glpat-", r"[\w-]{20,}"),
    ("AWS key", "A", r"[KS]IA[A-Z0-9]{16}\b"),
    ("Google key", "AIza", r"[\w-]{30,}"),
    ("Google token", "ya29.", r"[\w-]{30,}"),
    ("Google secret", "GOCSPX-", r"[\w-]{20,}"),
    ("Slack token", "xox", r"[abeprs]-[A-Za-z0-9-]{20,}"),
    ("Slack webhook", "hooks.slack.com/services/", r"[A-Za-z0-9/]{40,}"),
    ("Hugging Face token", "hf_", r"[A-Za-z0-9]{30,}"),
    ("npm token", "npm_", r"[A-Za-z0-9]{30,}"),
    ("PyPI token", "pypi-", r"Ag[\w-]{40,}"),
    ("Groq key", "gsk_", r"[A-Za-z0-9]{40,}"),
    ("xAI key", "xai-", r"[A-Za-z0-9]{40,}"),
    ("SendGrid key", "SG.", r"[\w-]{16,32}\.[\w-]{30,}"),
    ("DigitalOcean token", "dop_v1_", r"[a-f0-9]{60,}"),
    ("Vault token", "hvs.", r"[\w-]{24,}"),
    ("Shopify token", "shp", r"(?:at|ss|ca|pa)_[a-f0-9]{32}"),
    ("Slack token", "xapp-", r"\d-[A-Za-z0-9-]{30,}"),
    ("Discord webhook", "discord.com/api/webhooks/", r"\d{15,20}/[\w-]{40,}"),
    ("Docker token", "dckr_pat_", r"[\w-]{24,}"),
    ("Linear key", "lin_api_", r"[A-Za-z0-9]{30,}"),
    ("Atlassian token", "ATATT3", r"[\w=-]{40,}"),
    ("age key", "AGE-SECRET-KEY-1", r"[A-Z0-9]{50,}"),
    ("GitLab token", "gl", r"(?:rt|dt|ptt|cbt|ft|oas|soat|imt|agent)-[\w-]{20,}"),
    ("Grafana token", "gl", r"(?:sa|c)_[\w+/]{32,}=*"),
    ("AWS key", "ABSK", r"[A-Za-z0-9+/]{100,}=*"),
    ("Alibaba key", "LTAI", r"[A-Za-z0-9]{16,20}\b"),
    ("Google token", "1//0", r"[\w-]{40,}"),
    ("DigitalOcean token", "do", r"[or]_v1_[a-f0-9]{60,}"),
    ("Vault token", "hvb.", r"[\w-]{24,}"),
    ("Databricks token", "dapi", r"[a-f0-9]{32}\b"),
    ("Tailscale key", "tskey-", r"[a-z]+-[A-Za-z0-9-]{24,}"),
    ("Sentry token", "sntry", r"[su]_[\w+/=]{40,}"),
    ("Notion token", "ntn_", r"[A-Za-z0-9]{40,}"),
    ("crates.io token", "cio", r"[A-Za-z0-9]{32}\b"),
    ("RubyGems key", "rubygems_", r"[a-f0-9]{48}"),
    ("NuGet key", "oy2", r"[a-z0-9]{43}\b"),
    ("Artifactory key", "AKCp", r"[A-Za-z0-9]{60,}"),
    ("Mailgun key", "key-", r"[a-f0-9]{32}\b"),
    ("Brevo key", "xkeysib-", r"[\w-]{64,}"),
    ("Resend key", "re_", r"[A-Za-z0-9]{8}_[A-Za-z0-9]{24}\b"),
    ("Twilio key", "SK", r"[a-f0-9]{32}\b"),
    ("Square token", "sq0", r"(?:atp|csp)-[\w-]{22,}"),
    ("Meta or Square token", "EAA", r"(?![A-Z]{4})[A-Za-z0-9]{60,400}(?![\w+/=])"),
    ("Pulumi token", "pul-", r"[a-f0-9]{40}"),
    ("Doppler token", "dp.", r"(?:st|pt|sa|ct)\.(?:[\w-]{1,35}\.)?[A-Za-z0-9]{40,}"),
    ("New Relic key", "NR", r"(?:AK|AA|II|IQ)-[\w-]{27,}"),
    ("SonarQube token", "sq", r"[upa]_[a-f0-9]{40}"),
    ("Postman key", "PMAK-", r"[a-f0-9-]{50,}"),
    ("Figma token", "figd_", r"[\w-]{36,}"),
    ("Airtable token", "pat", r"[A-Za-z0-9]{14}\.[a-f0-9]{64}"),
    ("Mapbox token", "sk.eyJ", r"[\w-]{30,}+\.[\w-]{20,}"),
    ("Supabase key", "sb", r"(?:p|_secret)_[\w-]{30,}"),
    ("PlanetScale token", "pscale_", r"(?:tkn|pw|oauth)_[\w.-]{32,}"),
    ("Fly token", "fm2_", r"[\w+/]{60,}=*"),
    ("Netlify token", "nfp_", r"[A-Za-z0-9]{36,}"),
    ("Render key", "rnd_", r"[A-Za-z0-9]{24,}"),
    ("Heroku key", "HRKU-", r"[\w-]{36,}"),
    ("CircleCI token", "CCIP", r"(?:AT|RJ)_\w{40,}"),
    ("Buildkite token", "bkua_", r"[a-f0-9]{40}"),
    ("1Password token", "ops_eyJ", r"[\w+/-]{60,}=*"),
    ("Dynatrace token", "dt0c01.", r"[A-Z0-9]{24}\.[A-Z0-9]{64}"),
    ("PostHog key", "phx_", r"[A-Za-z0-9]{40,}"),
    ("Replicate token", "r8_", r"[A-Za-z0-9]{36,}"),
    ("Perplexity key", "pplx-", r"[A-Za-z0-9]{40,}"),
    ("Tavily key", "tvly-", r"(?:dev-|prod-)?[A-Za-z0-9]{30,}"),
    ("NVIDIA key", "nvapi-", r"[\w-]{50,}"),
    ("Pinecone key", "pcsk_", r"\w{50,}"),
    ("LangSmith key", "lsv2_", r"(?:pt|sk)_\w{32,}"),
    ("web token", "eyJ", r"[\w-]{10,}+\.eyJ[\w-]{10,}+\.[\w-]{20,}"),
)
# Kind, a literal within it, and the whole.
_MARKED = (
    ("Telegram token", ":AA", r"AA(?<=\d{8}:AA)[\w-]{32,}"),
    ("Azure secret", "Q~", r"[\w~.-]{3}\dQ~[\w~.-]{31,34}(?![\w~.-])"),
    ("Terraform token", ".atlasv1.", r"[A-Za-z0-9]{14}\.atlasv1\.[\w=-]{60,}"),
    ("DeepL key", ":fx", r"[a-f0-9]{8}-[a-f0-9-]{27}:fx\b"),
    ("Mailchimp key", "-us", r"[a-f0-9]{32}-us\d\d?\b"),
)
# A key's lines may be quoted, commented out, numbered, in a diff, or after grep's file names.
_BETWEEN_LINES = r"""(?:[\s"'`+,#>*.-]|\\[rn"])*+(?:[\w./-]{1,200}?(?:[:-]\d+[:-]|:)|\d+[\t|])?[ \t"']*+"""
# The body is matched by its look, since a clipped key has no END line. `\\n` is a line break within JSON.
_PRIVATE_KEY = (
    r"-----BEGIN (?:[A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?|OpenVPN Static key V1)-----"
    r"(?:(?:\s|\\[rn]){1,20}+(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{1,100})*+"
    rf"(?:{_BETWEEN_LINES}[A-Za-z0-9+/=]{{20,}}+)++"
    r"(?:[\sA-Za-z0-9+/=\\:|]{0,100}-----END [A-Za-z0-9 ]{0,40}-----)?"
)
_RUNS = Runs("_-+/=.:~\\", 20)


def by_format(text: str) -> Iterator[Secret]:
    """Finds private keys, and keys in a vendor's format."""
    yield from private_keys(text)
    yield from vendor_keys(text, long_runs(text))


def private_keys(text: str) -> Iterator[Secret]:
    """Finds each private key whole, from its BEGIN line."""
    if "-----BEGIN " in text:
        for match in compiled(_PRIVATE_KEY).finditer(text):
            yield Secret("private key", *match.span())


def private_key_lines(text: str) -> Iterator[Secret]:
    """Finds the Base64 of each line of a private key, without what stands between the lines."""
    for key in private_keys(text):
        for match in compiled(r"\\[rn]|\+?([A-Za-z0-9+/=]{20,})").finditer(text, key.start, key.end):
            if match[1]:
                yield Secret(key.kind, *match.span(1))


def long_runs(text: str) -> str:
    """The stretches that are long enough to be keys. Looking in those alone is far less work."""
    return " ".join([text[start:end] for start, end in _RUNS.spans(text)])


def vendor_keys(text: str, long: str) -> Iterator[Secret]:
    """Finds keys in a vendor's format. `long` is the text's `long_runs`."""
    if not long:
        return
    for kind, start, rest in _FORMATS:
        if start in long and _whole(start, rest).search(long):
            for match in _whole(start, rest).finditer(text):
                body = match[0][len(start) :]
                if not is_placeholder(body) and (start != "sk-" or looks_generated(body)):
                    yield Secret(kind, *match.span())
    for kind, mark, whole in _MARKED:
        if mark in long and (pattern := compiled(r"(?:(?<![\w-])|(?<=\\[nt]))" + whole)).search(long):
            for match in pattern.finditer(text):
                if not is_placeholder(match[0]):
                    yield Secret(kind, *match.span())


@cache
def _whole(start: str, rest: str) -> re.Pattern[str]:
    head = re.escape(start)
    return re.compile(rf"{head}(?:(?<![\w-]{head})|(?<=\\[nt]{head})){rest}", re.ASCII)
