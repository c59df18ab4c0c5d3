# sayso with PostgreSQL. docs/deploying.md says what to put in deploy/.env first.
name: sayso

services:
  sayso:
    build:
      context: ..
      dockerfile: deploy/Containerfile
      args:
        ENCODER: ${ENCODER:-}
    command: [serve, --host, 0.0.0.0, --audiosocket-port, "9092", --workers, "${WORKERS:-1}"]
    environment:
      SAYSO_STORE: postgresql://sayso@database/sayso
      PGPASSWORD: ${DATABASE_PASSWORD:?set it in deploy/.env}
      SAYSO_KEY: ${SAYSO_KEY:?set it in deploy/.env}
      SAYSO_SECURITY: ${SAYSO_SECURITY:-1%}
      SAYSO_PUBLIC_URL: ${SAYSO_PUBLIC_URL:-}
      TWILIO_AUTH_TOKEN: ${TWILIO_AUTH_TOKEN:-}
    ports: # Neither port is encrypted, so they are open to this machine alone.
      - 127.0.0.1:8000:8000
      - 127.0.0.1:9092:9092
    depends_on:
      database:
        condition: service_healthy
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]
    stop_grace_period: 130s # for live calls to end
    restart: unless-stopped

  database:
    image: docker.io/library/postgres:17
    environment:
      POSTGRES_USER: sayso
      POSTGRES_PASSWORD: ${DATABASE_PASSWORD:?set it in deploy/.env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, sayso]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  database:
