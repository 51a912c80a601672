from django import forms
from django.contrib.auth.forms import UserCreationForm, UsernameField
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.http import QueryDict

from accounts.models import Role, User
from blindcheck.errors import BadInput


class FirstAdminForm(UserCreationForm):
    project = forms.CharField(
        label="Your first project",
        max_length=100,
        required=False,
        initial="My project",
        help_text="You will lead it. Leave it empty if you only look after the server.",
    )

    class Meta:
        model = User
        fields = ["username"]
        help_texts = {"username": "Letters, digits and @ . + - _"}


class NameForm(forms.Form):
    name = forms.CharField(max_length=100)


def project_name(posted: QueryDict) -> str:
    form = NameForm(posted)
    if not form.is_valid():
        raise BadInput("Give the project a name of up to 100 characters.")
    return form.cleaned_data["name"]


class InviteForm(forms.Form):
    name = UsernameField(
        label="Username or email address",
        max_length=150,
        validators=[UnicodeUsernameValidator(message="Use letters, digits and @ . + - _ only, with no spaces.")],
        help_text="A new name gets a link that you send them yourself. With single sign-on, use their email address.",
    )
    roles = forms.MultipleChoiceField(
        choices=Role.choices,
        widget=forms.CheckboxSelectMultiple,
        initial=[Role.ANNOTATOR],
        help_text="Leads set up validations, annotators label items, and reviewers read reports.",
    )
