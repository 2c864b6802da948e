"""Barbican as a WSGI application."""

import os

from paste.deploy import loadapp

application = loadapp(f"config:{os.environ['DEVCLOUD_DIR']}/etc/barbican-paste.ini")
