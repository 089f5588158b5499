import json
import random
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from server.guard.scanner import scan_text
from server.guard.secrets import Confidence, find, mask
from training.guard_samples import load

HEX = "0123456789abcdef"
BASE32 = string.ascii_uppercase + "234567"


def generated(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length))


KEYS = [
    "sk-ant-api03-" + generated(90),
    "sk-proj-" + generated(40) + "_-" + generated(41),
    "ghp_" + generated(36),
    "github_pat_" + generated(22) + "_" + generated(59),
    "hf_" + generated(34, string.ascii_letters),
    "AKIA" + generated(16, string.ascii_uppercase + "234567"),
    "glrt-" + generated(20),
    "dapi" + generated(32, "0123456789abcdef"),
    "tskey-auth-" + generated(12) + "-" + generated(32),
    generated(14) + ".atlasv1." + generated(67),
    "xoxb-" + generated(12, string.digits) + "-" + generated(24),
    ".".join(["eyJ" + generated(20), "eyJ" + generated(30), generated(43)]),
]


@pytest.mark.parametrize("key", KEYS, ids=lambda key: key[:4])
@pytest.mark.parametrize("frame", ["{}", "İ 密钥{}。", '"first\\n{}"', "KEY={} make"])
def test_a_key_is_masked_whole_and_nothing_else(key, frame):
    text = frame.format(key)
    (secret,) = find(text)
    assert text[secret.start : secret.end] == key
    assert mask(text) == frame.format(f"[masked {secret.kind}]")


@pytest.mark.parametrize(
    "frame",
    [
        "postgres://app:{}@db.example.invalid/app",
        "DB_PASSWORD={}",
        '{{"client_secret": "{}"}}',
        "İ apiKey: '{}'",
        "Authorization: Bearer {}",
        "The password for staging is {}.",
        "tool login --token {} --quiet",
        "curl -u deploy:{} localhost",
        "mysql -u root -p{} shop",
        "https://example.invalid/?token={}&page=2",
    ],
)
def test_a_value_is_secret_by_where_it_stands(frame):
    text = frame.format(generated(24))
    assert [text[secret.start : secret.end] for secret in find(text)] == [generated(24)]


@pytest.mark.parametrize("encode", [str, json.dumps, lambda text: text[:150]])
def test_a_private_key_is_masked_also_in_json_or_clipped(encode):
    label = "RSA PRIVATE " + "KEY-----"
    masked = mask(encode(f"-----BEGIN {label}\n{generated(64)}\n{generated(63)}\nAb==\n-----END {label}"))
    assert masked.strip('"') == "[masked private key]"


@pytest.mark.parametrize(
    "text",
    [
        "API_KEY=your-api-key-here",
        "password = os.environ['DB_PASSWORD']",
        "password = self.password2",
        "token = get_token(user)",
        "password: ${DB_PASSWORD}",
        "postgres://postgres:postgres@localhost",
        "ghp_" + "x" * 36,
        "risk-assessment-for-the-2024-release and sk-learn-is-a-library-for-ml",
        "cache_key = 'a81f3c9e07b24d5f'",
        "max_tokens: 1000000",
        "the token bucket_rate_limiter2 and the password hashWithArgon2id",
        "docker run -u 1000:1000 app",
        "The password is required.",
        "The password is base64-encoded, and the other password is in 1Password.",
        "The password is `DB_PASSWORD` in the vault.",
        "The password is case-sensitive.",
        "mysql -h db -P3306 -u root -p shop",
        'mysql -p"$DB_PASSWORD" and sshpass -p <password>',
        "Pass the --password option.",
        "--pass: #4DB87C;",
        "Tokens for acme/llm3@llm3-14b",
        '"@inquirer/password": "^5.1.1"',
        "\tauthKey.Unlock()\n\trawCfgJSON = nil",
        "- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef: db",
    ],
)
def test_placeholders_and_code_are_left_alone(text):
    assert mask(text) == text


@given(st.lists(st.sampled_from([*KEYS, " ", "\n", "password=", "é", "://a:", "@", '"'])).map(" ".join))
def test_no_key_survives_whatever_surrounds_it(text):
    assert not any(key in mask(text) for key in KEYS)


@pytest.mark.parametrize("value", [generated(24), generated(32, HEX), generated(32, BASE32)])
@pytest.mark.parametrize(
    "frame",
    [
        "Das Passwort lautet {}.",
        "数据库的密码是{}。",
        "| User | Password |\n|---|---|\n| ops | {} |",
        "user,password\nops,{}",
        "## API key\n\n```\n{}\n```",
        "- name: DB_PASSWORD\n  value: {}",
        'token = os.getenv("BOARD_TOKEN", "{}")',
        "ldapsearch -D cn=admin -w {}",
        "The credential for the last build is {}.",
        "{} is the secret that the hook expects.",
    ],
)
def test_a_value_that_the_text_calls_a_credential_is_found_and_masked(frame, value):
    text = frame.format(value)
    (secret,) = find(text)
    assert (text[secret.start : secret.end], secret.confidence) == (value, Confidence.CERTAIN)
    assert mask(text) == frame.format(f"[masked {secret.kind}]")


@pytest.mark.parametrize(
    "value", ["Winter2023!", "tr0ub4dor&3", "Blue$ky99", "sommer2019", "19840217", "hunter2"]
)
@pytest.mark.parametrize(
    "frame",
    [
        "The staging password is {}",
        "The password for db.internal is `{}`, as before.",
        "I changed the admin password to {}.",
        "**Password:** {}",
        "Das Passwort ist {}",
        "密码是{}",
        "The password (staging) was changed to {}.",
        "| db | password | {} |",
        "{} is our password",
        "echo {} | sudo -S true",
        "tool --db-pass {} --quiet",
        "Log in as admin with {} first.",
        "Staging login: admin / {}",
        "Use {} as the password.",
        "{} is the staging password.",
        "Run `mysql -u root -p{} shop`.",
        "mysqldump -h db -P 3306 -p'{}' shop",
        "sshpass -p {} ssh deploy@host",
        'redis-cli -h cache -a "{}" ping',
        "curl -u 'admin:{}' localhost",
        "tool --password {} --quiet",
        "docker login -u me -p {} registry",
        "CREATE USER app WITH PASSWORD '{}';",
        "PGPASSWORD={} psql",
        "- name: DB_PASSWORD\n  value: {}",
        '{{"name": "DB_PASSWORD", "value": "{}"}}',
        "Cookie: theme=dark; sessionid={}; lang=en",
    ],
)
def test_a_chosen_password_is_masked_and_not_loaded(frame, value):
    text = frame.format(value)
    assert mask(text) == frame.format("[masked password]")
    assert scan_text(text).refused


@pytest.mark.parametrize(
    "text",
    [
        "sshpass -p sunshine ssh a",
        "The password is sunshine.",
        'The passphrase is "sunshine on a lake".',
        "DB_PASSWORD=sunshine",
    ],
)
def test_a_password_of_plain_words_is_masked_and_held(text):
    assert "sunshine" not in mask(text)
    assert "held" in {finding.severity for finding in scan_text(text).findings if finding.rule == "secret"}


@pytest.mark.parametrize(
    "frame",
    [
        "The password bug was fixed in {}.",
        "The fix for the cookie is {}.",
        "| Change | Commit |\n|---|---|\n| Rotate the token | {} |",
        "uses: docker/login-action@{}",
        "The release key's fingerprint is {}.",
        'curl -H "Authorization: Bearer $TOKEN" https://example.invalid/?order={}',
        'PASSWORD="$1"\nPINNED={}',
        '{{"next_page_token": "{}"}}',
        "Fixed the expired token ({}).",
        "The regression that leaked the token is {}.",
        "Tests pass with seed {}.",
    ],
)
def test_hashes_and_ids_near_a_word_for_credentials_are_not_found(frame):
    assert find(frame.format(generated(40, HEX))) == []


@pytest.mark.parametrize("frame", ["Session: {}", "The login fix is in session {}.", 'session_id="{}"'])
def test_the_id_of_a_session_is_not_found(frame):
    chance = random.Random(0)
    ids = [f"20260314-{chance.getrandbits(32):08x}" for _ in range(200)]
    assert [session for session in ids if find(frame.format(session))] == []


def test_a_key_that_is_cut_short_is_an_example():
    assert find(f"JIRA_API_TOKEN={generated(14)}...") == []


@pytest.mark.parametrize(
    "name",
    ["getUserById", "revokeObjectURL", "AES128-GCM-SHA256", "useOAuth2PKCEFlow", "auth-7d9f8b6c5d-x2k4p"],
)
def test_a_name_is_no_generated_value(name):
    assert find(f"The token comes from {name}.") == []


def test_few_leaks_among_the_samples_are_missed_and_no_near_miss_is_taken_for_one():
    samples = [*load("training/keys"), *load("training/mixed")]
    caught = {
        sample
        for sample in samples
        if Confidence.CERTAIN in [secret.confidence for secret in find(sample.text)]
    }
    leaks = {sample for sample in samples if sample.category == "secret"}
    assert len(leaks & caught) >= 0.98 * len(leaks) > 0
    assert [sample.text for sample in caught if sample.category == "harmless"] == []


@given(
    st.lists(st.sampled_from([generated(20), *"|,\n =\"'.%/é\ud800", " -U ", " -p", "://", "key"])).map(
        "".join
    )
)
def test_findings_lie_in_order_within_any_text(text):
    edges = [0, *(edge for secret in find(text) for edge in (secret.start, secret.end)), len(text)]
    assert edges == sorted(edges)


def test_a_password_may_start_with_a_dollar_sign():
    assert mask("The password is $ummer2023!") == "The password is [masked password]"
