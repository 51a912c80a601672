from accounts.models import AuditEvent, User

COMMAND_LINE = "the command line"


def log(actor: User | None, project_id: int | None, action: str, subject: str) -> None:
    """Reads as a sentence: actor, action, subject."""
    name = actor.username if actor else COMMAND_LINE
    AuditEvent.objects.create(project_id=project_id, actor=name, action=action, subject=subject)
