# Signoff on PostgreSQL, behind Caddy, which gets a certificate for DOMAIN. docs/how-to/operations.md says how to start it.
services:
  db:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: signoff
      POSTGRES_PASSWORD: ${DB_PASSWORD:?}
    volumes: ["data:/var/lib/postgresql/data"]
    healthcheck: {test: [CMD, pg_isready, -h, 127.0.0.1, -U, signoff], interval: 5s}
  signoff:
    build: {context: .., dockerfile: deploy/Dockerfile}
    restart: unless-stopped
    # Any address may be the proxy, since only these services reach the port.
    command: [serve, "${APP:?}", --host, 0.0.0.0, --proxies, "*"]
    environment:
      SIGNOFF_DB: postgresql://signoff@db/signoff
      PGPASSWORD: ${DB_PASSWORD:?}
      SIGNOFF_URL: https://${DOMAIN:?}
    volumes: ["keys:/keys", "${APP_DIR:?}:/app:ro"]
    stop_grace_period: 70s
    depends_on: {db: {condition: service_healthy}}
  proxy:
    image: caddy:2
    restart: unless-stopped
    command: [caddy, reverse-proxy, --from, "${DOMAIN:?}", --to, "signoff:8470"]
    ports: ["80:80", "443:443"]
    volumes: ["certificates:/data"]
volumes:
  data:
  keys:
  certificates:
