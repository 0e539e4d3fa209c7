"""The users page, one-time links, the account page, and groups."""

import pytest

from engine.operate import site_changes
from engine.store.users import accounts
from engine.web import credentials
from tests.web.serving import PASSWORD, application

ADA, BO = "/admin/users/1", "/admin/users/2"
NEW_PASSWORD = "battery staple"


def bearer(web, token):
    return web.visitor(headers={"authorization": f"Bearer {token}"})


def test_a_new_user_joins_by_a_link_that_works_once(web):
    ada, dee = web.visitor("ada"), web.visitor()
    link = ada.form(ada.submit("/admin/users", name="Dee", groups="BOARD, typo"), ".secret")["new-link"]
    assert {"Invited", "No sites"} <= set(ada.texts("/admin/users", "td .badge"))
    assert link.rpartition("=")[2] not in repr(web.rows("password_links"))
    assert dee.texts(link, "h1") == ["Join Orbweave"]
    form = dee.form(link, "main form")
    assert "8 to 1,000" in dee.post("/password", data=form | {"password": "short"}).text
    for _click in range(2):
        assert dee.post("/password", data=form | {"password": PASSWORD}).url.path == "/account"
    assert dee.hits("zanzibar") and dee.get("/admin/users").status_code == 403
    assert web.visitor().get(link).status_code == 403
    assert web.visitor().submit("/password", token=form["token"], name="dee", password=NEW_PASSWORD).status_code == 403


def test_a_reset_ends_sessions_and_lifts_the_lock_and_only_the_newest_link_works(web):
    ada, old_session, bo = web.visitor("ada"), web.visitor("bo"), web.visitor()
    assert [bo.sign_in("bo", "forgotten").status_code for _ in range(6)][-1] == 429
    cancelled = ada.form(ada.submit(f"{BO}/link"), ".secret")["new-link"]
    ada.submit(f"{BO}/link/cancel")
    assert bo.get(cancelled).status_code == 403
    older, newest = (ada.form(ada.submit(f"{BO}/link"), ".secret")["new-link"] for _ in range(2))
    assert bo.get(older).status_code == 403 and old_session.hits("zanzibar")
    bo.post("/password", data=bo.form(newest, "main form") | {"password": NEW_PASSWORD})
    assert old_session.hits("zanzibar") == []
    assert web.visitor().sign_in("bo", NEW_PASSWORD).status_code == 303

    expired = ada.form(ada.submit(f"{BO}/link"), ".secret")["new-link"]
    with web.store.write() as db:
        db.exec_driver_sql("UPDATE password_links SET expires_at = expires_at - 4 * 86400")
    assert bo.get(expired).status_code == 403


def test_anyone_changes_their_own_password_and_tokens(web):
    bo, elsewhere = web.visitor("bo"), web.visitor("bo")
    made = bo.submit("/account/tokens", label="reports", scope="search")
    program = bearer(web, bo.form(made, ".secret")["new-token"])
    assert bo.texts("/account", ".tokens div") == ["reports Only search and read"]
    assert program.hits("zanzibar")
    assert program.submit("/account/tokens", label="more", scope="all").status_code == 403
    assert bo.submit("/account/tokens", label="more", scope="refresh:garden").status_code == 400

    assert "current password is wrong" in bo.submit("/account/password", current="guess", password=NEW_PASSWORD).text
    after = bo.submit("/account/password", current=PASSWORD, password=NEW_PASSWORD).headers["location"]
    assert "tokens still work" in bo.get(after).text
    assert bo.hits("zanzibar") and not elsewhere.hits("zanzibar")
    bo.submit("/account/tokens/revoke", label="reports")
    assert program.get("/api/search").status_code == 401
    assert web.visitor().get("/account").url.path == "/signin"


def test_an_administrator_changes_groups_and_tokens_and_removes_a_user(web):
    ada, bo = web.visitor("ada"), web.visitor("bo")
    old_tab = ada.form(BO, "form:has([name=groups])")
    ada.submit(BO, **old_tab | {"groups": "kitchen"})
    ada.submit(BO, **old_tab | {"admin": "on"})
    assert bo.hits("zanzibar") == [] and bo.get("/admin").status_code == 200
    assert ada.texts("/admin/users", "[aria-label=Groups] tbody tr") == [
        "board No members vault",
        "kitchen bo, cy No sites",
    ]
    made = ada.submit(f"{BO}/tokens", label="deploy", scope="refresh:garden")
    assert ada.texts(BO, ".tokens div") == ["deploy Only refresh garden"]
    ada.submit(f"{BO}/remove", sure="on")
    assert bearer(web, ada.form(made, ".secret")["new-token"]).get("/api/search").status_code == 401


def test_the_last_administrator_stays(web, copied):
    ada = web.visitor("ada")
    assert "last administrator" in ada.submit(f"{ADA}/remove", sure="on").text
    assert "last administrator" in ada.submit(ADA, shown_admin="on").text
    for command in (("remove", "ada"), ("set", "ada", "--no-admin")):
        assert "last administrator" in copied.run("user", *command, ok=False).stderr
    assert ada.get("/admin").status_code == 200
    copied.run("user", "remove", "ada", "--yes")
    assert ada.get("/admin").url.path == "/signin"


def test_a_login_site_keeps_its_users_through_a_new_name_and_letter_case(web, copied):
    login = {"name": "Kitchen", "groups": "", "auth": "bearer", "auth_secret_env": "VAULT_TOKEN"}
    site_changes.change(web.store, "vault", login)
    assert web.visitor("cy").hits("zanzibar")
    site_changes.change(web.store, "Kitchen", {"name": "pantry"})
    assert web.visitor("cy").hits("zanzibar") and not web.visitor().hits("zanzibar")
    assert "the group typo has no members" in copied.run("site", "set", "pantry", "--groups", "Board,Typo").stderr
    assert web.visitor("bo").hits("zanzibar")


def test_signing_out_works_in_a_tab_from_an_earlier_session(web):
    bo = web.visitor("bo")
    old_tab = bo.form("/", ".account form")
    bo.sign_in("bo")
    assert bo.post("/account/tokens", data=old_tab | {"label": "x"}).status_code == 403
    assert bo.post("/signout", data=old_tab).status_code == 200
    assert bo.hits("zanzibar") == []


def test_a_double_click_on_the_setup_form_succeeds(store):
    with application(store) as web:
        ada = web.visitor()
        form = ada.form(f"/setup?token={credentials.offer_setup(store)}", "main form") | {"name": "ada"}
        for _click in range(2):
            ada.cookies.delete("orbweave_session")  # the browser drops the first answer
            assert ada.post("/setup", data=form | {"password": PASSWORD}).url.path == "/admin"


def test_behind_a_proxy_that_names_users_setup_takes_that_name(configured):
    web = configured(trusted_proxies="127.0.0.1", proxy_user_header="X-User")
    with web.store.write() as db:
        accounts.remove(db, accounts.named(db, "ada"))
    bo, token = web.visitor(headers={"x-user": "Bo"}), credentials.offer_setup(web.store)
    refused = bo.submit("/setup", token=token, name="admin", password=PASSWORD)
    assert refused.status_code == 400
    for _click in range(2):
        assert bo.post("/setup", data=bo.form(refused, "main form")).url.path == "/admin"
    assert "password is changed there" in web.visitor(headers={"x-user": "guest"}).get("/account").text


def test_a_proxy_that_drops_the_port_is_named_as_the_cause(web):
    visitor = web.visitor()
    refused = visitor.post("/signin", data={"csrf": visitor.form_token()}, headers={"origin": "http://localhost:8443"})
    assert refused.status_code == 403 and "proxy_set_header Host $http_host" in refused.text


@pytest.mark.parametrize("header", ["Bearer", "0123abcd", "Token 0123abcd", "Bearer:0123abcd", "Basic Ym86cHc="])
def test_a_malformed_authorization_header_is_refused(web, header):
    assert web.visitor().get("/api/search", headers={"authorization": header}).status_code == 401


def test_a_proxys_own_password_is_not_taken_for_a_token(web):
    headers = {"authorization": "Basic Ym86cHc=", "x-forwarded-for": "127.0.0.9"}
    assert web.visitor("bo", headers=headers).hits("zanzibar")
