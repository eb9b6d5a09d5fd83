# It works offline, so it has no grant.
echo: {}
