#!/bin/sh
# Makes Blindcheck's two databases and two roles. Run it once, as a superuser, with libpq's PG* variables.
#   blindcheck             owns both databases
#   blindcheck_annotators  reads and writes rows of the main database, and cannot connect to the judge database
set -eu
: "${BLINDCHECK_DATABASE_PASSWORD:?}" "${BLINDCHECK_ANNOTATORS_DATABASE_PASSWORD:?}"

psql --quiet --no-psqlrc --set ON_ERROR_STOP=1 --username "${POSTGRES_USER:-${PGUSER:-postgres}}" --dbname postgres <<'SQL'
\getenv owner_password BLINDCHECK_DATABASE_PASSWORD
\getenv annotators_password BLINDCHECK_ANNOTATORS_DATABASE_PASSWORD
CREATE ROLE blindcheck LOGIN PASSWORD :'owner_password';
CREATE ROLE blindcheck_annotators LOGIN PASSWORD :'annotators_password';
CREATE DATABASE blindcheck_main OWNER blindcheck ENCODING 'UTF8' TEMPLATE template0;
CREATE DATABASE blindcheck_judge OWNER blindcheck ENCODING 'UTF8' TEMPLATE template0;
REVOKE ALL ON DATABASE blindcheck_main, blindcheck_judge FROM PUBLIC;
GRANT CONNECT ON DATABASE blindcheck_main TO blindcheck_annotators;

\connect blindcheck_main
ALTER DEFAULT PRIVILEGES FOR ROLE blindcheck GRANT SELECT, INSERT, UPDATE, DELETE ON TABLES TO blindcheck_annotators;
ALTER DEFAULT PRIVILEGES FOR ROLE blindcheck GRANT USAGE ON SEQUENCES TO blindcheck_annotators;
SQL
