import time

import pytest

from engine.errors import BadInput
from engine.options import DAY
from engine.store.users import accounts
from engine.web import background_tasks, credentials
from tests.web.serving import PASSWORD, application


def test_a_session_works_on_every_server_until_its_end(configured):
    first = configured().visitor("BO")
    second = configured().visitor(cookies=dict(first.cookies))
    assert second.hits("zanzibar")
    first.submit("/signout")
    assert second.hits("zanzibar") == []


def test_a_session_expires(web):
    bo = web.visitor("bo")
    with web.store.write() as db:
        db.exec_driver_sql("UPDATE tokens SET expires_at = expires_at - ?", (15 * DAY,))
    assert bo.hits("zanzibar") == []


def test_guessing_is_throttled_without_locking_the_user_out(web):
    guesser = web.visitor(address="127.0.0.9")
    assert [guesser.sign_in("bo", "wrong").status_code for _ in range(6)] == [400] * 5 + [429]
    assert guesser.sign_in("bo").status_code == 429
    assert web.visitor().sign_in("bo").status_code == 303
    background_tasks.forget_old(web.store, time.time() + credentials.THROTTLE_SECONDS + 1)
    assert guesser.sign_in("bo").status_code == 303


@pytest.mark.parametrize("target", ["//x.example", "/\\x.example", "https://x.example", "/\t/x.example", ""])
def test_signing_in_never_leads_to_another_site(web, target):
    assert web.visitor().sign_in("bo", next=target).headers["location"] == "/"


def test_every_form_needs_its_token_and_our_origin(web):
    ada = web.visitor("ada")
    pages = (
        "/signin",
        "/preferences",
        "/admin",
        "/admin/sites/1",
        "/admin/ranking?q=tea",
        "/account",
        "/admin/users/2",
    )
    actions = {form.attrs["action"] for path in pages for form in ada.page(path).css("form[method=post]")}
    assert len(actions) > 10
    own, other = ada.form_token(), web.visitor("cy").form_token()
    for action in [*actions, "/setup", "/password", "/admin/users", "/preferences/clear"]:
        assert ada.post(action).status_code == 403
        assert ada.post(action, data={"csrf": other}).status_code == 403
        assert ada.post(action, data={"csrf": own}, headers={"origin": "http://localhost:3000"}).status_code == 403


def test_the_first_administrator_comes_from_a_link_that_works_once(store):
    with application(store) as web:
        older, token = credentials.offer_setup(store), credentials.offer_setup(store)
        visitor = web.visitor()
        assert visitor.submit("/setup", token="guess", name="eve", password=PASSWORD).status_code == 403
        assert "8 to 1,000" in visitor.submit("/setup", token=token, name="ada", password="short").text
        assert visitor.submit("/setup", token=token, name="Ada", password=PASSWORD).status_code == 303
        assert visitor.texts("/admin", "h1") == ["Sites"]
        assert [web.visitor().get("/setup", params={"token": used}).status_code for used in (token, older)] == [403] * 2
        assert credentials.offer_setup(store) is None
        assert web.visitor().sign_in("a\0da").status_code == 400
        stored = repr([web.rows(table) for table in ("users", "tokens", "sign_in_attempts")])
        assert "$argon2id$" in stored
        assert not any(secret in stored for secret in (PASSWORD, visitor.cookies["orbweave_session"], "127.0.0.1"))
        with pytest.raises(BadInput, match="exists already"), store.write() as db:
            accounts.add(db, "ADA", None, admin=False)


def test_the_user_command(web, copied):
    copied.run("user", "add", "Dee", "--groups", "board,kitchen", stdin=f"\ufeff{PASSWORD}\r\n")
    dee = web.visitor("dee")
    script = web.visitor(headers={"authorization": "Bearer " + copied.run("user", "token", "dee").stdout.strip()})
    assert dee.hits("zanzibar") and script.hits("zanzibar")
    copied.run("user", "set", "dee", "--password", "--admin", stdin="another password\n")
    assert dee.hits("zanzibar") == []
    listed = {"name": "dee", "admin": True, "groups": ["board", "kitchen"], "tokens": ["default"]}
    assert copied.json("user", "list")[-1] == listed
    copied.run("user", "revoke", "dee")
    assert script.get("/api/search").status_code == 401
    bo = web.visitor("bo")
    copied.run("user", "remove", "bo")
    assert bo.hits("zanzibar") == []
    assert "Did you mean 'dee'" in copied.run("user", "remove", "deee", ok=False).stderr
