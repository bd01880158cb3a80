# The production deployment on one machine. Copy .env.example to .env, set RESEARCH_API_KEY, and:
#   docker compose up --build --wait

x-product: &product
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 20s
  env_file:
    - path: .env
      required: false
  environment:
    RESEARCH_API_KEY: ${RESEARCH_API_KEY:?put a key in .env, such as the output of openssl rand -hex 24}
    DATABASE_URL: postgresql://research:${POSTGRES_PASSWORD:-research}@postgres/research
    REDIS_URL: redis://redis
    RESEARCH_DATA_DIR: /data
    RESEARCH_DOCS_DIR: ${RESEARCH_DOCS_DIR:+/documents}
    RESEARCH_WORKER_METRICS_HOST: 0.0.0.0
    RESEARCH_WORKER_METRICS_PORT: 9464
  volumes:
    # A mount cannot be optional, so with no folder set the manual stands in, and is not searched.
    - type: bind
      source: ${RESEARCH_DOCS_DIR:-./docs}
      target: /documents
      read_only: true
    - data:/data # the index of that folder, which would otherwise be built again by each new container
  extra_hosts:
    # A model server on this machine. On Linux it must listen beyond loopback: for Ollama, set OLLAMA_HOST.
    - host.docker.internal:host-gateway
  depends_on:
    migrate:
      condition: service_completed_successfully
    redis:
      condition: service_healthy

x-checks: &checks
  interval: 10s
  timeout: 5s
  retries: 6
  start_period: 60s

# With http.client, since urllib would send the request to any HTTP_PROXY.
x-probe: &probe >-
  import http.client, sys;
  server = http.client.HTTPConnection('127.0.0.1', int(sys.argv[1]));
  server.request('GET', sys.argv[2]);
  sys.exit(server.getresponse().status != 200)

services:
  api:
    <<: *product
    ports:
      - ${API_ADDRESS:-127.0.0.1:8000}:8000
    healthcheck:
      <<: *checks
      test: [CMD, python, -c, *probe, "8000", /readyz]

  worker:
    <<: *product
    command: [deepresearch, worker]
    deploy:
      replicas: ${WORKERS:-2}
    healthcheck:
      <<: *checks
      test: [CMD, python, -c, *probe, "9464", /metrics]

  migrate:
    <<: *product
    command: [deepresearch, migrate]
    restart: "no"
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:15
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: research
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-research}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      <<: *checks
      # Over TCP: on its first start the image runs a temporary server that answers only on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, research]

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""] # it only wakes things up, so nothing in it needs keeping
    healthcheck:
      <<: *checks
      test: [CMD, redis-cli, ping]

volumes:
  data:
  postgres:
