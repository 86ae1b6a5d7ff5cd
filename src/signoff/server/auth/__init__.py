"""Signing people in to the inbox: by password, by a one-time link, or through OIDC."""
