import json
import os
import random

import pytest

from server.guard.secrets import mask
from server.guard.secrets.files import is_secret_file
from server.guard.secrets.masker import Masker, leftover_mask
from tests.guard.test_secrets import HEX, KEYS, generated

PASSWORD = "Winter2023!"
BODY = [generated(64), generated(63), generated(30)]
PEM = ["-----BEGIN PRIVATE " + "KEY-----", *BODY, "-----END PRIVATE " + "KEY-----"]


@pytest.fixture
def masker(tmp_path):
    return Masker(tmp_path / "home" / "mask.key")


@pytest.fixture
def save(masker, tmp_path):
    def write(name, text, encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        masker.watch([tmp_path / name])

    return write


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\n")]
)
@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".env", "# café\nPORT=80\nDB_PASSWORD=@@\n"),
        (".env", "export DB_PASSWORD = '@@' # staging"),
        (".env", 'NOTE=it\'s\nDB_PASSWORD="@@"  \n'),
        (".env", "# OLD_PASSWORD=@@ # until May\n"),
        (".env", "SMTP_LOGIN=@@\n"),
        (".env", "DATABASE_URL=postgres://app:@@@db/app\n"),
        (".env", "CONNECTION=Server=db;Password=@@;Pooling=true\n"),
        (".env", 'ACCOUNT=\'{"user": "a", "password": "@@"}\'\n'),
        ("secrets.json", '{"db": {"passwords": ["@@"]}}'),
        ("secrets.json", '{\n  // staging\n  "user": "a", "password": "@@",\n}'),
        ("secrets.yaml", "a: 1\n---\ndb:\n  password: >-\n    @@\n"),
        ("secrets.yaml", "db:\n\tpassword: @@\n"),
        ("secrets.toml", "[db]\npassword = '''\n@@'''\n"),
        (".pypirc", "[pypi]\nusername = me\npassword: @@ ; old\n"),
        (".npmrc", "//registry.example.invalid/:_authToken=@@\n"),
        ("prod.tfvars", 'db = { user = "a", password = "@@" }\n'),
        (".netrc", "machine a login me password @@\n"),
        (".pgpass", "db:5432:*:app:@@\n"),
        ("master.key", "@@\n"),
    ],
)
def test_a_value_in_a_secrets_file_is_masked_elsewhere(masker, save, name, text, encoding, newline):
    save(name, text.replace("@@", PASSWORD, 1).replace("\n", newline), encoding)
    masked = masker.mask(f"refused {PASSWORD} at 9")
    assert masked == f"refused {leftover_mask(masked)} at 9"


def test_a_value_is_masked_as_json_and_addresses_spell_it(masker, save):
    save(".env", "DB_PASSWORD='$um\"mer/2023'")
    for spelling in ('$um"mer/2023', json.dumps('$um"mer/2023')[1:-1], "%24um%22mer%2F2023"):
        assert masker.mask(spelling).startswith("[masked DB_PASSWORD ")


def test_trivial_values_are_left_alone(masker, save):
    text = """DEBUG=true HOST=localhost PORT=5432 NODE_ENV=production DB_NAME=shop_development
        DB_PASSWORD=postgres API_KEY=your-api-key-here URL=https://api.example.invalid/v1 TOKEN=${OTHER}
        REGION=us-east-1 USE_AUTH=false
        KEY_PATH=/etc/ssl/shop.key TZ=Europe/Berlin FROM=Shop2@example.invalid TOKEN_TTL=3600000
    """.replace(" ", "\n")
    save(".env", text)
    assert masker.mask(text) == text


def test_a_password_that_is_a_word_is_masked_only_as_a_password(masker, save):
    save(".env", "DB_PASSWORD=shop")
    assert masker.mask("import shop\nshop.run(workshop)") == "import shop\nshop.run(workshop)"
    assert "shop" not in masker.mask("DB_PASSWORD=shop\nshop\npostgres://app:shop@db\nmysql -pshop")


def test_a_changed_file_is_read_again_and_a_pipe_is_not_opened(masker, save, tmp_path):
    for year in range(2020, 2025):
        save(".env", f"DB_PASSWORD=Winter{year}!")
        assert "Winter" not in masker.mask(f"Winter{year}! Winter2020!")
    os.mkfifo(tmp_path / "pipe.env")
    masker.watch([tmp_path / "pipe.env", tmp_path / "missing.env"])
    assert masker.mask("text") == "text"


@pytest.mark.parametrize(
    "line",
    ["{1}\n", "{1}\r\n", "{0}\t{1}\n", "-{1}\n", "+{1}\n", "a/b.py:{0}:{1}\n", '  "{1}\\n" +\n', "{1}\\n"],
)
def test_a_private_key_is_masked_line_by_line(masker, line):
    text = "".join(line.format(*numbered) for numbered in enumerate(PEM))
    masked = masker.mask(text)
    assert not any(part in masked for part in BODY)
    assert masked.count("\n") == text.count("\n")
    assert masker.unmask(masked, "\n".join(PEM)) == text


def test_a_line_of_a_key_file_is_masked_without_its_header(masker, save):
    save("serviceAccountKey.json", json.dumps({"project_id": "shop-4711", "private_key": "\n".join(PEM)}))
    assert masker.mask(f"shop-4711 {BODY[1]}").startswith("shop-4711 [masked private key ")


def test_masking_can_be_undone_and_keeps_lines(masker, save):
    save(".env", f"DB_PASSWORD={PASSWORD}")
    chance, pieces = random.Random(0), [*KEYS, PASSWORD, "\n".join(PEM), "x = 1", "é", "[masked token]"]
    for _ in range(200):
        text = "".join(piece + chance.choice(' \n"') for piece in chance.choices(pieces, k=8))
        masked = masker.mask(text)
        assert not any(secret in masked for secret in (*KEYS, PASSWORD, *BODY))
        assert (masked.count("\n"), masker.mask(masked)) == (text.count("\n"), masked)
        assert masker.unmask(masked, text) == text
        assert not leftover_mask(text, text)


def test_an_edit_keeps_the_value_also_after_a_restart(masker, tmp_path):
    original = f'a = "{KEYS[0]}"\nb = "{KEYS[2]}"\n'
    new = masker.mask(f'b = "{KEYS[2]}"').replace("b =", "token =")
    assert Masker(tmp_path / "home" / "mask.key").unmask(new, original) == f'token = "{KEYS[2]}"'
    assert Masker(tmp_path / "other.key").mask(original) != masker.mask(original)


@pytest.mark.parametrize("tagged", [True, False])
def test_a_mask_from_elsewhere_stays_and_is_reported(masker, save, tagged):
    save(".env", f"API_KEY={KEYS[0]}")
    foreign = (masker.mask if tagged else mask)(KEYS[0])
    assert leftover_mask(masker.unmask(f"key = {foreign}", "key = None"), "key = None") == foreign


def test_ordinary_code_is_left_alone_and_no_key_file_is_made(masker, tmp_path):
    text = f'rev = "{generated(40, HEX)}"\n"integrity": "sha512-{generated(86)}=="\n'
    text += 'password = "hunter22"\nghp_' + "x" * 36
    assert masker.mask(text) == text
    assert not (tmp_path / "home").exists()


@pytest.mark.parametrize(
    "name",
    [
        "serviceAccountKey.json", "prod-service-account.json", "terraform.tfvars.json", "AuthKey_A1.p8",
        "#.env#", ".env.swp", ".npmrc.bak", "secrets.yaml.orig", "credentials (1).json", ".env copy",
        "secrets.prod.yml", "terraform.tfstate.17.backup", ".config/gh/hosts.yml", "C:\\a\\.ENV",
        ".env~", "tls.key.old", ".ssh/config",
    ],
)  # fmt: skip
def test_secrets_files_and_their_copies_are_known(name):
    assert is_secret_file(name)


@pytest.mark.parametrize(
    "name",
    [
        ".env.example",
        ".env.example~",
        "secrets.example.yml",
        "id_rsa.pub",
        "secrets.py",
        "env.ts",
        "a.py~",
        "hosts.yml",
    ],
)
def test_other_files_are_not_secret(name):
    assert not is_secret_file(name)


def test_a_name_counts_wherever_it_says_secret(masker, save):
    save(".env", "JWT_SECRET_V2=correcthorsebattery\nTOKEN_TYPE=authorizationcode\n")
    assert masker.mask("correcthorsebattery").startswith("[masked JWT_SECRET_V2 ")
    assert masker.mask("authorizationcode") == "authorizationcode"
