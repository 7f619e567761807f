# Several daemons on one store, behind HAProxy on http://127.0.0.1:8080:
#     REPLICAS=4 docker compose -f compose.replicas.yaml up
name: octray

services:
  # As in compose.yaml, but with no port of its own.
  octray:
    build:
      context: .
      dockerfile: docker/Dockerfile
    volumes:
      - store:/data
    environment:
      OCTRAY_ALLOW_HOST: ${OCTRAY_ALLOW_HOST:-octray}
      # The port is published on loopback alone. Set OCTRAY_TOKEN_FILE before you widen that.
      OCTRAY_ALLOW_ANONYMOUS: "true"
      OCTRAY_CACHE_SIZE: ${OCTRAY_CACHE_SIZE:-}
      OCTRAY_CORS_ORIGIN: ${OCTRAY_CORS_ORIGIN:-}
      OCTRAY_STORE_SIZE: ${OCTRAY_STORE_SIZE:-}
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
    stop_grace_period: 310s
    deploy:
      replicas: ${REPLICAS:-3}
    # Each daemon sizes its cache and its budget from this, and would otherwise claim the machine.
    mem_limit: ${REPLICA_MEMORY:-2g}

  proxy:
    image: haproxy:2.6-alpine
    ports:
      - "127.0.0.1:${PUBLIC_PORT:-8080}:8080"
    volumes:
      - ./docker/haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro
    depends_on:
      octray:
        condition: service_healthy
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
    stop_grace_period: 310s

volumes:
  store:
