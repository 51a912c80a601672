from accounts.models import AuditEvent, Project, User

COMMAND_LINE = "the command line"
# It has no account. It gives the log a name for what no person asked for just then.
SERVER = User(username="the server")


def log(actor: User | None, project_id: int | None, action: str, subject: str) -> None:
    """Reads as a sentence: actor, action, subject."""
    name = actor.username if actor else COMMAND_LINE
    project_name = Project.objects.filter(pk=project_id or 0).values_list("name", flat=True).first() or ""
    AuditEvent.objects.create(
        project_id=project_id, project_name=project_name, actor=name, action=action, subject=subject
    )
