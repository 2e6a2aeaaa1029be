"""The account that the journeys use. The defaults are for the throwaway server on loopback."""

import os

USER = os.environ.get("GITEA_USER", "member")
PASSWORD = os.environ.get("GITEA_PASSWORD", "only-for-a-throwaway-server")
