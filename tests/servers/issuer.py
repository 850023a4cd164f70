"""The OAuth side of remote.py: discovery, registration, PKCE, tokens that rotate, and revocation."""

import base64
import hashlib
import json
import time
from pathlib import Path
from urllib.parse import urlencode

from features import flag, log

codes, refresh_tokens, scopes_by_token = {}, {}, {}


def scopes(authorization):
    """`None` unless the token is good. The flag `rejects-N` spoils the Nth."""
    token = authorization.removeprefix("Bearer ")
    return None if flag("rejects-" + token.removeprefix("access-token-")) else scopes_by_token.get(token)


def issue(scope):
    number = len(scopes_by_token) + 1
    access, refresh = f"access-token-{number}", f"refresh-token-{number}"
    scopes_by_token[access], refresh_tokens[refresh] = scope.split(), scope
    lifetime = 2 if flag("short-lived") else 20 if flag("brief") else 3600
    return {"access_token": access, "refresh_token": refresh, "token_type": "Bearer", "expires_in": lifetime}


def token(form):
    log(form["grant_type"])
    while flag("issuer-waits"):
        time.sleep(0.01)
    if flag("issuer-down"):
        return 503, {}
    if form["grant_type"] == "authorization_code":
        asked = codes.pop(form["code"])
        proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).rstrip(b"=")
        assert proof.decode() == asked["code_challenge"]
        return 200, issue(asked["scope"])
    scope = refresh_tokens.pop(form["refresh_token"], None)
    if flag("rival"):
        # As if another process had spent the refresh token a moment earlier.
        (stored,) = Path("../home/.claude/agentcore/tokens").glob("*.json")
        stored.write_text(json.dumps(json.loads(stored.read_text()) | issue(scope)))
    if scope is None or flag("rival") or flag("revoked"):
        return 400, {"error": "invalid_grant", "error_description": form["refresh_token"]}
    if flag("withdrawn"):
        return 200, {"error": "unauthorized_client"}
    if flag("irregular"):
        return 201, issue(scope) | {"expires_in": "3599.5", "scope": scope.split()}
    return 200, issue(scope)


def answer(origin, path, form):
    """A status, a JSON body, and perhaps headers."""
    match path:
        case "/.well-known/oauth-protected-resource/mcp" if not flag("no-resource"):
            issuer = origin.replace("http://127.0.0.1", "https://issuer.test") if flag("issuer-by-name") else origin
            return 200, {"resource": f"{origin}/mcp", "authorization_servers": [issuer]}
        case "/.well-known/oauth-authorization-server":
            names = {"authorization": "authorize", "token": "token", "registration": "register", "revocation": "revoke"}
            metadata = {f"{name}_endpoint": f"{origin}/{path}" for name, path in names.items()}
            metadata |= {} if flag("no-pkce") else {"code_challenge_methods_supported": ["S256"]}
            metadata |= {"authorization_endpoint": "file:///sign-in"} if flag("odd-page") else {}
            if flag("page-elsewhere"):
                metadata["authorization_endpoint"] = f"{origin.replace('127.0.0.1', 'localhost')}/authorize"
            return 200, {"issuer": origin, "response_types_supported": ["code"], **metadata}
        case "/register":
            return 201, {"client_id": "registered", "redirect_uris": []}
        case "/authorize":
            log(f"authorize {form['client_id']}: {form['scope']}")
            codes["authorization-code"] = form
            outcome = {"error": "access_denied"} if flag("denies") else {"code": "authorization-code"}
            return 302, {}, {"Location": f"{form['redirect_uri']}?{urlencode({'state': form['state'], **outcome})}"}
        case "/token":
            return token(form)
        case "/revoke":
            log(f"revoke {form['token']}")
            return 200, {}
    return 404, {}
