# Needs RECSITE_PUBLIC_URL and POSTGRES_PASSWORD, in the environment or in deploy/.env.
name: recsite

x-recsite: &recsite
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  init: true
  restart: unless-stopped
  environment:
    RECSITE_PUBLIC_URL: ${RECSITE_PUBLIC_URL:?such as https://recs.example.com}
    # Only Caddy can reach the web containers.
    RECSITE_TRUSTED_PROXIES: 10.0.0.0/8,172.16.0.0/12,192.168.0.0/16
    DATABASE_URL: postgres://recsite@postgres/recsite
    PGPASSWORD: &password ${POSTGRES_PASSWORD:?choose one}
    CELERY_BROKER_URL: redis://redis:6379/0
  volumes:
    - data:/data
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_started

services:
  web:
    <<: *recsite
    command: serve --only web --host 0.0.0.0
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz')"]
      interval: 10s
      start_period: 3m

  worker:
    <<: *recsite
    command: serve --only worker

  beat:
    <<: *recsite
    command: serve --only beat

  caddy:
    image: caddy:2
    restart: unless-stopped
    ports: ["80:80", "443:443"]
    environment:
      RECSITE_PUBLIC_URL: ${RECSITE_PUBLIC_URL}
      RECSITE_WEB: web:8000
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data

  postgres:
    image: postgres:17
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: recsite
      POSTGRES_PASSWORD: *password
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, recsite]
      interval: 3s

  # Nothing here needs saving: a lost message is sent again.
  redis:
    image: redis:7
    restart: unless-stopped
    command: redis-server --save ""

volumes:
  certificates:
  data:
  postgres:
