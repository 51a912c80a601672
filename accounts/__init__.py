"""People, projects, roles, links, tokens and the audit log. Lives in the main database."""
