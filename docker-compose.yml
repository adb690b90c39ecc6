# Put ROCLAB_API_KEYS and REDIS_PASSWORD in a .env file beside this one: see docs/deploying.md.
name: roclab

x-roclab: &roclab
  build: .
  restart: unless-stopped
  stop_grace_period: 30s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file: [{path: .env, required: false}]  # any other ROCLAB_ setting
  depends_on:
    redis: {condition: service_healthy}

x-redis-url: &redis-url redis://:${REDIS_PASSWORD:?make one with openssl rand -hex 24}@redis:6379/0

x-checks: &checks
  interval: 15s
  timeout: 10s
  retries: 3
  start_period: 60s

services:
  api:
    <<: *roclab
    command: [api]
    environment:
      ROCLAB_REDIS_URL: *redis-url
      ROCLAB_API_KEYS: ${ROCLAB_API_KEYS:?make a key with roclab key NAME}
    ports: ["${PUBLISH_AT:-127.0.0.1:8000}:8000"]
    healthcheck:
      <<: *checks
      test:
        - CMD
        - python
        - -c
        - import urllib.request; urllib.request.urlopen("http://127.0.0.1:8000/healthz")

  worker:
    <<: *roclab
    command: [worker]
    environment:
      ROCLAB_REDIS_URL: *redis-url
    healthcheck:
      <<: *checks
      test: [CMD, roclab, worker, --check]

  redis:
    image: redis:7
    restart: unless-stopped
    # A Redis that is killed during a rewrite leaves a copy of its data, which no erasure reaches.
    entrypoint: [sh, -c, 'rm -f temp-* appendonlydir/temp-*; exec docker-entrypoint.sh "$$@"', sh]
    working_dir: /data
    command: >-
      redis-server --appendonly yes --appendfsync always --save ""
      --maxmemory ${REDIS_MAXMEMORY:-4gb} --maxmemory-policy noeviction
      --requirepass ${REDIS_PASSWORD:?make one with openssl rand -hex 24}
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?make one with openssl rand -hex 24}
    volumes: [redis:/data]
    healthcheck:
      <<: *checks
      interval: 5s
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]

volumes:
  redis:
