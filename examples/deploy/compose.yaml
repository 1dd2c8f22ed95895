# Put POSTGRES_PASSWORD, FALKORDB_PASSWORD and REDIS_PASSWORD (letters and digits) in a .env file here, then:
#   docker compose up --detach --build
#   docker compose exec control-plane fracta token create dana --role operator
name: fracta

x-part: &part
  image: fracta
  build: {context: ../.., dockerfile: examples/deploy/Dockerfile}
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  configs: [{source: fracta, target: /opt/fracta/fracta.yaml}]

x-stores: &stores
  POSTGRES_DSN: postgresql://fracta:${POSTGRES_PASSWORD:?}@postgres/fracta
  FALKORDB_URL: redis://:${FALKORDB_PASSWORD:?}@falkordb:6379

x-broker: &broker
  BROKER_URL: redis://:${REDIS_PASSWORD:?}@redis:6379/0

services:
  gateway:
    <<: *part
    command: [service, gateway]
    environment:
      <<: [*stores, *broker]
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["socket:/opt/fracta/.fracta"]
    mem_limit: 1g
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8080/readyz')"]

  runner:
    <<: *part
    command: [service, runner]
    volumes: ["socket:/opt/fracta/.fracta", "strategies:/opt/fracta/strategies"]
    mem_limit: 3g

  # For more: docker compose up --detach --scale worker=4
  worker:
    <<: *part
    command: [service, worker]
    environment: *broker
    mem_limit: 3g
    stop_grace_period: 5m

  control-plane:
    <<: *part
    command: [service, control-plane]
    environment: *stores
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["turns:/opt/fracta/.fracta", "workspaces:/opt/fracta/.worktrees"]
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:9090/readyz')"]

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment: {POSTGRES_USER: fracta, POSTGRES_PASSWORD: "${POSTGRES_PASSWORD:?}"}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=fracta]
      interval: 3s

  falkordb:
    image: falkordb/falkordb-server
    restart: unless-stopped
    environment:
      REDIS_ARGS: --requirepass ${FALKORDB_PASSWORD:?} --appendonly yes --appendfsync always
      FALKORDB_ARGS: TIMEOUT_DEFAULT 60000 EFFECTS_THRESHOLD 0 QUERY_MEM_CAPACITY 1073741824 CMD_INFO no
    volumes: ["graph:/var/lib/falkordb/data"]

  redis:
    image: redis:8
    restart: unless-stopped
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?}"]

configs:
  fracta: {file: fracta.yaml}

volumes:
  graph:
  postgres:
  socket:
  strategies:
  turns:
  workspaces:
