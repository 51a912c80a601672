"""A backup is a zip file that either kind of database can write and load.

    manifest.json          the format, and for each database its migrations and its tables' columns and row counts
    keys/NAME              the secret key and the master key
    main/TABLE, judge/...  a row a line, as a JSON array
    uploads/NAME           files that wait to be imported

Tables are read and written as the recorded migrations left them, never through today's models, so that a later release
can load the backup and then migrate it like any other database.
"""
