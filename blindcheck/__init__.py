"""Find out whether you can trust your LLM judge."""
