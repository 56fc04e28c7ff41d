"""The `geo-perception` command."""
