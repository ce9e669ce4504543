import pytest

from stores import sql
from support import call

SPEC = """
name: shop
memory: {customer: {type: string}}
services: {api: {}}
tools:
  identify:
    description: Identify the customer.
    args: {id: {type: string}}
    steps:
      - {require: "memory.customer in [null, id]", else: This is another customer.}
      - remember: {customer: id}
      - request: {service: api, get: "/customers/{id}"}
    result: Hello.
  whoami: {description: Get the customer., cache: 60, result: "{memory.customer}"}
  close:
    description: Close the account.
    request: {service: api, delete: "/customers/{memory.customer}"}
  forget: {description: Forget the customer., steps: [{remember: {customer: "null"}}], result: Bye.}
"""


@pytest.fixture
def say(project, store):
    package = project.build(SPEC)

    def say(tool, args=None, conversation_id="c1", user_id="ana"):
        with package.context(conversation_id=conversation_id, user_id=user_id):
            return call(package, tool, args)

    say.package = package
    return say


def test_a_value_lasts_for_one_conversation_of_one_user(say):
    assert say("whoami").text == "n/a"
    say("identify", {"id": "7"})
    assert say("identify", {"id": "8"}).text == "This is another customer."
    assert say("whoami").text == "7"
    assert say("whoami", conversation_id="c2").text == say("whoami", user_id="bo").text == "n/a"
    assert "conversation_id" in say("whoami", conversation_id=None).text


def test_a_call_that_fails_remembers_nothing(say, server):
    server.script({"status": 404})
    assert say("identify", {"id": "7"}).is_error
    assert say("whoami").text == "n/a"


def test_a_draft_keeps_the_memory_that_it_was_made_with(say, server):
    say("identify", {"id": "7"})
    id = say("close").draft_id
    say("forget"), say("identify", {"id": "8"})
    say.package.drafts.approve_sync(id)
    assert (server.seen[-1].method, server.seen[-1].path) == ("DELETE", "/customers/7")


def test_a_value_expires_after_a_day_without_use(say, store):

    say("identify", {"id": "7"})
    sql(store, "UPDATE toolc_memory SET used = used - 86401")
    assert say("whoami").text == "n/a"


CLAIMED = """
name: shop
context: {clinic: {type: string, claim: clinic}}
memory: {patient: {type: string}}
tools:
  admit: {description: Admit her., steps: [{remember: {patient: "'Ana'"}}], result: Done.}
  who: {description: Name her., result: "{default(memory.patient, 'nobody')}"}
"""


def test_a_claim_keeps_conversations_of_one_id_apart(project):
    package = project.build(CLAIMED)
    with package.context(conversation_id="1", clinic="north"):
        assert [call(package, name).text for name in ("admit", "who")] == ["Done.", "Ana"]
    with package.context(conversation_id="1", clinic="south"):
        assert call(package, "who").text == "nobody"
