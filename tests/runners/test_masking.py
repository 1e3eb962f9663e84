import shlex
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sdd_hooks.model.text import command_line
from sdd_hooks.store.masking import mask

ENV = {
    "HOME": "/home/dev",
    "PWD": "/srv/project",
    "DEPLOY_TOKEN": "Zq81-known",
    "DB_PASSWORD": "test",
    "SSH_AUTH_SOCK": "/run/agent.sock",
}
# Put together here, so that secret scanners leave this file alone.
SHAPES = ["ghp_" + "a1" * 18, "sk-" + "ant-" + "A1b" * 9, "AKIA" + "A1" * 8, "xoxb-" + "12" * 8]

# In each line, § stands for the secret.
SECRETS = [
    "env API_TOKEN=§ pytest",
    "API_TOKEN='§' PGPASSWORD=\"§\" pytest",
    "export SECRET_KEY_BASE=§; AWS_SECRET_ACCESS_KEY=§ STRIPE_KEY=§ DB_PASS=§ rspec",
    "sh -c 'API_TOKEN=§ pytest -q && echo done'",
    "bash -lc \"cd app; sh -c 'TOKEN=§ make test'\"",
    "pytest --password § --token=§ --api-key § -x",
    "mvn test -Ddb.password=§ -DapiKey=§",
    "gradle test -PsigningPassword=§",
    "dotnet test -p:ApiKey=§ -e 'Db=Server=db;Password=§;Pooling=true'",
    "docker run -e API_KEY=§ --env=NPM_TOKEN=§ app",
    "curl -H 'Authorization: Bearer §' -H 'X-Api-Key: §' -u dev:§ localhost",
    "DATABASE_URL=postgres://app:§@db:5432/app pytest",
    "pytest --redis redis://:§@localhost --repo https://§@example.com/a.git",
    "pytest --url 'https://example.com/?page=2&access_token=§&x=1'",
    'pytest --config \'{"user": "dev", "password": "§"}\'',
    "mysql -p§ -e 'select 1' && sshpass -p § ssh db",
    "API_TOKEN=${API_TOKEN:-§} pytest",
    "API_TOKEN=§$(cat suffix) VAULT_SECRET_ID=§ DB_PASSWORD_TEST=§ pytest",
    "pytest --header 'Authorization: §' --header=PRIVATE-TOKEN:§",
    "npm test --//example.com/:_authToken=§",
]
INNOCENT = [
    "pytest -k token",
    "pytest -k 'password and not secret' tests/test_password.py::test_token",
    "TOKENIZERS_PARALLELISM=false MAX_TOKENS=100 pytest",
    'API_TOKEN=$API_TOKEN KEY="${KEY}" pytest --password "$DB_PASSWORD"',
    "sh -c 'API_TOKEN=$API_TOKEN pytest'",
    "API_TOKEN=$(cat token.txt) SECRET=`pass show x` pytest",
    'curl -H "Authorization: Bearer $TOKEN" https://app:$PASSWORD@example.com',
    "TOKEN_FILE=token.txt pytest --password-file pw.txt --no-password tests",
    "jest --passWithNoTests src/token",
    "npm test && npm run test:token -- --cache-key=v2",
    "pytest -p no:cacheprovider --author=dev /srv/project /home/developer /mnt/home/dev",
    "git clone ssh://git@example.com/a.git && curl http://localhost:3000/@vite/client",
    "docker run -u 1000:1000 -p 80:80 app",
    "REQUIRE_TOKEN=always AUTH=off go test ./... -run TestToken",
    "pytest tests/task-runner-with-a-very-long-name.py sk-learn-compatibility-checks",
    "./gradlew :user-auth:test :authorization:test && npm run test-token:unit",
    "cargo test authorization::tests cookie::jar && jest -t 'bearer token-refresh'",
    "echo it's unbalanced",
]


@pytest.mark.parametrize("line", SECRETS)
def test_only_the_secret_goes(line):
    masked = line.replace("§", "REDACTED")
    assert mask(line.replace("§", "abc123"), ENV) == masked
    assert mask(masked, ENV) == masked


@pytest.mark.parametrize("line", INNOCENT)
def test_innocent_commands_are_kept(line):
    assert mask(line, ENV) == line


@pytest.mark.parametrize("secret", [*SHAPES, ENV["DEPLOY_TOKEN"]])
def test_secrets_without_a_name(secret):
    assert mask(f"./check {secret} --x={secret}", ENV) == "./check REDACTED --x=REDACTED"


@pytest.mark.parametrize("password", ["p@ss/w:rd", "a#b?c", "it's"])
def test_url_passwords_need_not_be_escaped(password):
    masked = mask(shlex.join(["pytest", f"--db=postgres://app:{password}@db/app"]), ENV)
    assert shlex.split(masked) == ["pytest", "--db=postgres://app:REDACTED@db/app"]


def test_a_password_may_begin_with_a_dollar():
    assert mask("env 'PASSWORD=$ecret' pytest", ENV) == "env 'PASSWORD=REDACTED' pytest"


@given(st.text(" '\"\\$;&|()<>*#=é\nZ", max_size=8), st.integers(0, 2))
def test_any_value_is_masked_at_any_depth(rest, depth):
    argv = ["env", f"API_TOKEN=Z{rest}Z", "pytest", "--password", f"Z{rest}Z", "-q"]
    for _ in range(depth):
        argv = ["sh", "-c", shlex.join(argv)]
    masked = mask(shlex.join(argv), ENV)
    assert mask(masked, ENV) == masked
    argv = shlex.split(masked)
    for _ in range(depth):
        argv = shlex.split(argv[2])
    assert argv == ["env", "API_TOKEN=REDACTED", "pytest", "--password", "REDACTED", "-q"]


def test_a_script_of_several_lines():
    script = "export TOKEN='{}'\npytest --password {} -q"
    line = command_line(["sh", "-c", script.format("a b", "c")])
    assert mask(line, ENV) == command_line(["sh", "-c", script.format("REDACTED", "REDACTED")])


@pytest.mark.parametrize(
    "words",
    [
        "/home/dev /home/dev/bin/pytest",
        "--root=/home/dev/a PATH=/bin:/home/dev/bin -I/home/dev/include",
        "'/home/dev/my app' \"/home/dev/my app\" /home/dev/my\\ app",
        "'cd /home/dev && ls /home/dev/a' file:///home/dev/a",
        command_line(["cd /home/dev\nls"]),
    ],
)
def test_the_home_directory_is_named_and_means_the_same(words):
    def expanded(line):
        return subprocess.check_output(["/bin/sh", "-c", f"printf '[%s]' {line}"], env=ENV)

    masked = mask(words, ENV)
    assert "/home/dev" not in masked
    assert expanded(masked) == expanded(words)
    assert mask(masked, ENV) == masked


@pytest.mark.parametrize("env", [{}, {"HOME": "/"}])
def test_without_a_home_of_ones_own(env):
    assert mask("/bin/pytest /", env) == "/bin/pytest /"


def test_a_plain_word_that_is_a_password_goes_only_where_it_stands_alone():
    line = "login swordfish && pytest tests/swordfish.py"
    assert mask(line, {"DB_PASSWORD": "swordfish"}) == line.replace("swordfish", "REDACTED", 1)
