"""The account that the journeys use. The defaults are for the throwaway server on loopback."""

import os
import secrets

USER = os.environ.get("GITEA_USER", "member")
PASSWORD = os.environ.get("GITEA_PASSWORD", "only-for-a-throwaway-server")


def authorization(api) -> dict[str, str]:
    """A header with a new token. A password would be hashed again on every request."""
    scopes = ["write:issue", "write:organization", "write:repository"]
    token = {"name": f"journeys-{secrets.token_hex(4)}", "scopes": scopes}
    response = api.post(f"/api/v1/users/{USER}/tokens", json=token, auth=(USER, PASSWORD))
    return {"Authorization": f"token {response.raise_for_status().json()['sha1']}"}
