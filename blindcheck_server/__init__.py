"""The server: settings, URLs, the command line, processes, backups and the demo."""
