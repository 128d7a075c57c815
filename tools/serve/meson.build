# The service is a program of its own, so that the plugin and the command need no libsoup.
