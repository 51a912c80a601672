"""The pages of leads and reviewers. They parse, call and present; the rules live one level up."""
