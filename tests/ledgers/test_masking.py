"""What is hidden of code, configuration and output, and what stays readable."""

import base64
import random
import time

import pytest

from retrogate.ledgers.secrets import TOKEN_SHAPES
from retrogate.mechanisms.reading.excerpts import masked_code

DRAWN = "q7Lm2XvT" + "9aKd4RzP" + "w1BnY6sE"
GITHUB = "ghp_" + "a1B2" * 9
JWT = "eyJhbGciOiJIUzI1NiJ9" + ".eyJzdWIiOiIxIn0" + ".c2lnbmVk"
MAILCHIMP = "0a1b" * 8 + "-us12"
BEGIN, END = (f"-----{edge} RSA " + "PRIVATE KEY-----" for edge in ("BEGIN", "END"))

# The file, which is empty for a program's output; the text; and the secret that stands at its @@.
SECRETS = [
    ("config.toml", 'api_key = "@@"', "swordfish"),
    ("config.toml", 'password = "@@"  # the shop', "correct horse battery"),
    ("setup.cfg", "[devto]\napi_key = @@\nretries = 3", "swordfish"),
    ("config.yml", "mail:\n  password: @@\n  port: 587", "swordfish"),
    ("config.yml", "mail:\r\n  token: @@\r\n", "swordfish"),
    ("config.json", '{"clientSecret": "@@", "retries": 3}', 'a\\"b c'),
    ("config.xml", "<password>@@</password>", "swordfish"),
    (".env", "STRIPE_KEY=@@", "hunter22"),
    (".env", "DATABASE_URL=postgres://@@@db.example/shop", "shop:pw"),
    (".npmrc", "//npm.example/:_authToken=@@", "swordfish"),
    ("post.sh", "DEVTO_TOKEN=@@ ./post --draft", "swordfish"),
    ("post.sh", "./post --password @@ --draft", "swordfish"),
    ("post.sh", "curl -u shop:@@ https://api.example", "swordfish"),
    ("post.sh", "mysql -p@@ shop", "swordfish"),
    ("post.sh", 'curl -H "Authorization: Basic @@" $URL', "c2hvcDpwdw=="),
    ("post.sh", 'curl -H "Cookie: @@" $URL', "session=abc; theme=dark"),
    ("package.json", 'curl -H \\"X-Api-Key: @@\\" https://api.example', "abc123"),
    ("test_post.py", 'client = Client("@@")', GITHUB),
    ("test_post.py", 'client = Client("@@")', DRAWN),
    ("test_post.py", 'send("@@")', JWT),
    ("test_post.py", 'send("@@")', MAILCHIMP),
    ("test_post.py", 'TOKEN = "@@"', "abc123"),
    ("test_post.py", 'api_key: str = "@@"', "swordfish"),
    ("test_post.py", 'assert settings.token == "@@"', "abc123"),
    ("test_post.py", 'monkeypatch.setenv("DEVTO_API_KEY", "@@")', "abc123"),
    ("test_post.py", 'headers["X-Api-Key"] = "@@"', "swordfish"),
    ("test_post.py", 'get("https://api.example/me?access_token=@@&page=2")', "abc123"),
    ("test_post.py", "# the API key is @@", "0a1b" * 8),
    ("post.test.js", "const API_KEY =\n  '@@';", "swordfish"),
    ("post.test.js", "expect(token).toBe('@@');", "abc123"),
    ("post.test.js", "const key = process.env.API_KEY || '@@';", "abc123"),
    ("post.test.js", "auth: { user: 'shop', pass: '@@' }", "hunter2"),
    ("post_test.go", 'apiKey := "@@"', "swordfish"),
    ("post.rs", 'const API_KEY: &str = "@@";', "swordfish"),
    ("post_spec.rb", "post(:password => '@@')", "swordfish"),
    ("", "E   AssertionError: assert 'Bearer @@' == 'Bearer @@'", "swordfish"),
    ("", "E   assert {'Authorization': 'Bearer @@'} == {}", "q7Lm2...Y6sE"),
    ("", "E     + Authorization: Bearer @@\nE     ?", "swordfish"),
    ("", "  actual: { authorization: 'Token @@' },", "abc123"),
    ("", "sent 3 with DB_PASSWORD=@@", "swordfish"),
]
READABLE = [
    ("post.py", "token = read_token(path)\nsend(token=token, password=given, key=len)"),
    ("post.py", 'api_key = os.environ["DEVTO_API_KEY"]\nsecret: str | None = None'),
    ("post.py", 'headers = {"Authorization": f"Bearer {token}"}'),
    ("post.py", 'if token == "(" or token == "number":\n    key = "2024-W31"'),
    ("post.py", 'FIELDS = ("password", "email")\nPASSWORD = "password"\nmax_tokens = 4096'),
    ("post.py", 'raise ValueError("Bearer authentication failed for this token")'),
    ("post.py", f'assert digest(post) == "{"1f3a9c0b" * 8}"\nhf_hub_download_to_folder(name)'),
    ("post.py", f'if text.startswith("{BEGIN}"):\n    refuse(text)\nreturn'),
    (
        "post.js",
        "const { token, password } = req.body;\nheaders.authorization = `Bearer ${token}`;",
    ),
    ("post.js", "test('a post with no token is refused', () => expect(token).toBe(''));"),
    ("post_test.go", "func TestParseHTTP2ResponseWithTrailingHeaders(t *testing.T) {"),
    ("ci.yml", "id-token: write\ntoken: ${{ secrets.DEPLOY_TOKEN }}\nkey: deps-v2"),
    ("config.toml", 'token_file = "~/.config/shop/token"\napi_key_env = "DEVTO_API_KEY"'),
    ("post.sh", 'TOKEN="$(cat token.txt)"\ncurl -H "Authorization: Bearer $TOKEN" ssh://git@host'),
    ("", "KeyError: 'DEVTO_API_KEY'\nError: invalid token: it has expired"),
    ("", ">       assert token == expected_token()\nE       assert 'Bearer None' == header"),
    ("", "FAILED tests/test_token.py::test_expired_token - assert 401 == 200\n# pass 3"),
    ("", "SyntaxError: Unexpected token '}'\n    at src/components/Oauth2/LoginForm.js:12:5"),
]


@pytest.mark.parametrize(("file", "text", "secret"), SECRETS)
def test_a_secret_is_hidden_and_nothing_beside_it(file, text, secret):
    assert masked_code(file, text.replace("@@", secret)) == text.replace("@@", "***")


@pytest.mark.parametrize(("file", "text"), READABLE)
def test_ordinary_code_and_output_stay_as_they_are(file, text):
    assert masked_code(file, text) == text


@pytest.mark.parametrize("joint", ["\n", "\\n", '\\n"\n    "', "\nE         + "])
def test_a_private_key_is_hidden_and_the_code_after_it_stays(joint):
    body = base64.encodebytes(random.Random(1).randbytes(400)).decode().split()
    text = f'KEY = """{joint.join([BEGIN, *body, END])}"""\npublish(post)\n'
    shown = masked_code("keys.py", text)
    assert [line for line in body if line[:6] in shown] == []
    assert shown.endswith("\npublish(post)\n")
    assert shown.count("\n") == text.count("\n")


@pytest.mark.parametrize(
    "piece", ["token=", 'token="', "token: ", "a", "a1-", " ", "\n", "Bearer ", "://a:", BEGIN]
)
def test_a_long_run_of_anything_is_masked_in_reasonable_time(piece):
    began = time.process_time()
    TOKEN_SHAPES.masked("key " + piece * (30_000 // len(piece)))
    assert time.process_time() - began < 20  # a guard against backtracking, not a measure of speed
