# Blindcheck for a team. docs/deployment.md says how to make the .env file with its secrets; none has a default.
name: blindcheck

x-process: &process
  build: .
  restart: unless-stopped
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-environment: &environment
  BLINDCHECK_URL: ${BLINDCHECK_URL:-http://localhost:8000}
  BLINDCHECK_SECRET_KEY: ${BLINDCHECK_SECRET_KEY:?see docs/deployment.md}
  BLINDCHECK_ALLOWED_HOSTS: ${BLINDCHECK_ALLOWED_HOSTS:-}
  BLINDCHECK_PROXIES: ${BLINDCHECK_PROXIES:-}
  BLINDCHECK_ACCEPT_KEY: ${BLINDCHECK_ACCEPT_KEY:-}
  BLINDCHECK_OIDC_CLIENT_ID: ${BLINDCHECK_OIDC_CLIENT_ID:-}
  BLINDCHECK_OIDC_CLIENT_SECRET: ${BLINDCHECK_OIDC_CLIENT_SECRET:-}
  BLINDCHECK_OIDC_ISSUER: ${BLINDCHECK_OIDC_ISSUER:-}
  BLINDCHECK_OIDC_AUTHORIZATION_URL: ${BLINDCHECK_OIDC_AUTHORIZATION_URL:-}
  BLINDCHECK_OIDC_TOKEN_URL: ${BLINDCHECK_OIDC_TOKEN_URL:-}
  BLINDCHECK_OIDC_USERINFO_URL: ${BLINDCHECK_OIDC_USERINFO_URL:-}
  BLINDCHECK_OIDC_JWKS_URL: ${BLINDCHECK_OIDC_JWKS_URL:-}
  # A name with no value is passed on only if it is set, in the shell or in .env.
  HTTP_PROXY:
  HTTPS_PROXY:
  NO_PROXY:
  http_proxy:
  https_proxy:
  no_proxy:
  SSL_CERT_FILE: &certificates ${BLINDCHECK_CA_FILE:+/etc/blindcheck/ca.pem}
  REQUESTS_CA_BUNDLE: *certificates

x-ca-file: &ca-file ${BLINDCHECK_CA_FILE:-/dev/null}:/etc/blindcheck/ca.pem:ro

x-trusted: &trusted
  <<: *process
  environment:
    <<: *environment
    BLINDCHECK_MASTER_KEY: ${BLINDCHECK_MASTER_KEY:?see docs/deployment.md}
    BLINDCHECK_DATABASE_URL: postgresql://blindcheck:${BLINDCHECK_DATABASE_PASSWORD:?}@postgres/blindcheck_main
    BLINDCHECK_JUDGE_DATABASE_URL: postgresql://blindcheck:${BLINDCHECK_DATABASE_PASSWORD:?}@postgres/blindcheck_judge
    BLINDCHECK_REDIS_URL: redis://:${REDIS_PASSWORD:?see docs/deployment.md}@redis/0
    OPENAI_API_KEY:
    AZURE_OPENAI_API_KEY:
    ANTHROPIC_API_KEY:
    GEMINI_API_KEY:
    OPENROUTER_API_KEY:
  env_file: [{path: providers.env, required: false}]  # For keys under other names.
  volumes: ["data:/data", *ca-file]
  networks: [default, broker]
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_started}

services:
  web:
    <<: *trusted
    command: [web, --host, 0.0.0.0]
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:  # It listens once it has migrated the databases.
      test: [CMD, python, -c, "import socket; socket.create_connection(('127.0.0.1', 8000), 2)"]
      interval: 5s
      start_period: 10m

  worker:
    <<: *trusted
    command: [worker]
    deploy: {replicas: 2}

  # No judge database, no master key, no provider key, no Redis and no share of the data folder.
  annotators:
    <<: *process
    command: [web, --host, 0.0.0.0]
    ports: ["127.0.0.1:8001:8000"]
    environment:
      <<: *environment
      BLINDCHECK_URL: ${BLINDCHECK_ANNOTATORS_URL:-${BLINDCHECK_URL:-http://localhost:8001}}
      BLINDCHECK_ANNOTATORS_ONLY: "1"
      BLINDCHECK_DATABASE_URL: postgresql://blindcheck_annotators:${BLINDCHECK_ANNOTATORS_DATABASE_PASSWORD:?}@postgres/blindcheck_main
    volumes: [*ca-file]
    depends_on:
      web: {condition: service_healthy}

  postgres:
    image: postgres:17
    restart: unless-stopped
    command: [postgres, -c, max_connections=200]
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?see docs/deployment.md}
      BLINDCHECK_DATABASE_PASSWORD: ${BLINDCHECK_DATABASE_PASSWORD:?see docs/deployment.md}
      BLINDCHECK_ANNOTATORS_DATABASE_PASSWORD: ${BLINDCHECK_ANNOTATORS_DATABASE_PASSWORD:?see docs/deployment.md}
    volumes:
      - postgres:/var/lib/postgresql/data
      - ./deploy/postgres-init.sh:/docker-entrypoint-initdb.d/blindcheck.sh:ro
    healthcheck:  # Over TCP, which it does not serve until the script above has run.
      test: [CMD, pg_isready, --host, 127.0.0.1]
      interval: 2s
      retries: 60

  # It holds only reminders of rows that are due, so nothing in it is worth saving.
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?see docs/deployment.md}"]
    networks: [broker]

networks:
  broker: {internal: true}

volumes:
  data:
  postgres:
