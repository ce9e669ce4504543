"""One list of secret-like names serves the import, recordings, traces and the linter."""

import json
import re
from pathlib import Path

SECRET = """password passwd pwd pass user_pass pass_crypt PasswordHash hashed_password password2
    encrypted_password password_salt salt hash private_key privkey private_key_pem client_secret
    secret_key apikey api_key_hash signing_key access_token refreshToken token_digest
    reset_password_token remember_digest otp_secret totp_seed pin pin_hash recovery_codes
    backup_code card_number cvv ssn security_answer credentials mnemonic""".split()
HARMLESS = """public_key ssh_public_key token_count token_type max_tokens passenger passport_country
    boarding_pass bypass compass secretary password_changed_at has_password shipping pinned map_pin
    commit_hash sort_key api_key_id zip_code country_code session_id card_brand company japan
    next_page_token signature""".split()


def test_the_import_of_a_table_selects_no_secret_and_all_their_look_alikes(project):
    columns = ", ".join(f"{name} text" for name in SECRET + HARMLESS)
    project.write(
        "db.sql", f"create table t (id int primary key, {columns}, tokens int, secret bool);"
    )
    assert project.toolc("import", "db.sql", "--dialect", "sqlite", "--all").exit_code == 0
    selected = re.search("select (.*)", Path("specs/db.yaml").read_text())[1]
    assert selected.split(", ") == ["id", *HARMLESS, "tokens", "secret"]


def test_the_linter_names_a_secret_that_the_model_must_write(project):
    spec = """
        tools:
          t:
            description: Check it.
            args: {api_key: {type: string}, password: {type: string, format: password}}
            result: "{api_key == password}"
    """
    project.write("specs/spec.yaml", spec)
    found = json.loads(project.toolc("lint", "--format", "json").stdout)
    [finding] = [finding for finding in found if finding["rule"] == "secret-argument"]
    assert "`api_key`" in finding["message"]


def test_a_documents_write_only_input_is_kept_out_of_a_trace_and_a_strict_definition(project):
    project.write("specs/openapi/api.yaml", """
        openapi: 3.1.0
        info: {title: api, version: "1"}
        paths:
          /check:
            get:
              operationId: check
              parameters: [{name: word, in: query, schema: {type: string, writeOnly: true}}]
    """)  # fmt: skip
    package = project.build("services: {api: {openapi: openapi/api.yaml, operations: all}}")
    assert (
        "GET /check?word=blanked-1 " in project.toolc("call", "check", "word=ab", "--trace").stderr
    )
    for provider in ("openai-chat", "anthropic", "gemini"):
        assert "writeOnly" not in str(package.TOOLS.definitions(provider, strict=True))
