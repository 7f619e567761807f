# One daemon on http://127.0.0.1:8080. compose.replicas.yaml runs several behind a proxy.
name: octray

services:
  octray:
    build:
      context: .
      dockerfile: docker/Dockerfile
    ports:
      - "127.0.0.1:${PUBLIC_PORT:-8080}:8080"
    volumes:
      - store:/data
    environment:
      # In its container the daemon listens on every address, so its guard against DNS rebinding
      # has to be asked for. localhost and IP addresses always pass.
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
    # Running requests may take until the daemon's deadline, 300 s.
    stop_grace_period: 310s

volumes:
  store:
