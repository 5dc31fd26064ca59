# A cluster on one host. docs/deployment.md says how to make the secrets that it needs.
name: railcast

x-settings: &settings
  RAILCAST_DATABASE_URL: postgresql://railcast:${POSTGRES_PASSWORD:?set it in .env}@postgres/railcast
  RAILCAST_BROKER_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis
  RAILCAST_INTERNAL_SECRET: ${RAILCAST_INTERNAL_SECRET:?set it in .env}
  RAILCAST_STORE_URL: ${RAILCAST_STORE_URL:-/files}
  RAILCAST_INGEST_URL: http://ingest:8740
  RAILCAST_GT_URL: http://gt:8740
  RAILCAST_MODEL_URL: http://model:8740
  RAILCAST_TEXT_URL: http://text:8740

x-railcast: &railcast
  build:
    context: ../..
    dockerfile: infra/deploy/Dockerfile
  env_file: .env
  environment: *settings
  volumes: [files:/files]
  restart: unless-stopped
  stop_grace_period: 30s
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }

x-service: &service
  <<: *railcast
  deploy: { replicas: 2 }
  healthcheck:
    test: curl --fail --silent --header "x-railcast-secret:$$RAILCAST_INTERNAL_SECRET" http://127.0.0.1:8740/health
    interval: 10s
    start_period: 60s

services:
  gateway:
    <<: *railcast
    command: [serve, gateway]
    environment:
      <<: *settings
      RAILCAST_API_KEY: ${RAILCAST_API_KEY:?set it in .env}
    ports: ["127.0.0.1:8740:8740"]
    healthcheck:
      test: curl --fail --silent http://127.0.0.1:8740/health/live
      interval: 10s
      start_period: 60s
  ingest: { <<: *service, command: [serve, ingest] }
  gt: { <<: *service, command: [serve, gt] }
  model: { <<: *service, command: [serve, model] }
  text: { <<: *service, command: [serve, text] }
  worker:
    <<: *railcast
    command: [worker, --threads, "2"]
    deploy: { replicas: 2 }
    healthcheck:
      test: find /data/worker-alive -mmin -1 | grep --quiet .
      interval: 10s
      start_period: 60s

  postgres:
    image: postgres:17
    command: [postgres, -c, max_connections=300]
    environment:
      POSTGRES_USER: railcast
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: [database:/var/lib/postgresql/data]
    restart: unless-stopped
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username railcast
      interval: 5s
  redis:
    image: redis:7
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    restart: unless-stopped
    healthcheck:
      test: redis-cli ping | grep --quiet PONG
      interval: 5s

volumes:
  database:
  files:
