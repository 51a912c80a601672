"""The rules of a round, as pure functions. Nothing here touches a database or a clock."""
