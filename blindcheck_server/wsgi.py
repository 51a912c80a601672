"""What each of the web server's processes loads."""

import os

from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

from blindcheck_server import processes

processes.leave_ctrl_c_to_parent()
processes.stop_with_parent(os.getppid())
application = get_wsgi_application()
get_resolver().check()  # Imports the views now, so that no request waits for that.
