# Sluice on an outside JetStream and S3:
#
#   docker compose up
#   export SLUICE_TOKEN=$(docker compose exec -T sluice cat /data/token)
#
# Only Sluice's port is published, and only on loopback.
name: sluice

# Not read from your AWS_* variables, so that real keys never end up here.
x-s3-keys: &s3-keys
  AWS_ACCESS_KEY_ID: sluice
  AWS_SECRET_ACCESS_KEY: ${SEAWEEDFS_SECRET_KEY:-sluice-local-only}

services:
  sluice:
    build: .
    command: [serve]
    environment:
      <<: *s3-keys
      AWS_REGION: us-east-1
      SLUICE_LISTEN: 0.0.0.0:8470
      SLUICE_DATA: /data
      SLUICE_NATS: nats://nats:4222
      SLUICE_STORE: s3://sluice/store
      SLUICE_S3_ENDPOINT: http://seaweedfs:8333
      SLUICE_TOKEN: ${SLUICE_TOKEN:-} # if empty, Sluice writes one to /data/token
    ports:
      - 127.0.0.1:8470:8470
    volumes:
      - sluice:/data
    depends_on:
      nats: {condition: service_healthy}
      seaweedfs: {condition: service_healthy}
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8470/readyz"]
      interval: 5s
      start_period: 1m
    stop_grace_period: 30s
    restart: unless-stopped

  nats:
    image: nats:2.15.4-alpine
    command: [nats-server, --config, /etc/nats/sluice.conf]
    configs:
      - {source: nats, target: /etc/nats/sluice.conf}
    volumes:
      - nats:/data
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8222/healthz"]
      interval: 2s
      start_period: 1m
    restart: unless-stopped

  seaweedfs:
    # As set up here, SeaweedFS answers a write without syncing it, so a power cut
    # can lose rows that had landed. For data that matters, use a durable S3.
    image: chrislusf/seaweedfs:4.18 # conditional puts race in 4.16
    command:
      - server
      - -dir=/data
      # Only the S3 gateway checks keys, so the rest stays inside the container.
      - -ip=127.0.0.1
      - -ip.bind=127.0.0.1
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port.iceberg=0
      - -master.peers=none
      - -master.telemetry=false
      - -master.volumePreallocate=false
      - -master.volumeSizeLimitMB=1024
      - -volume.max=0 # as many as the disk holds
      - -volume.preStopSeconds=0
    environment:
      <<: *s3-keys
      WEED_MASTER_VOLUME_GROWTH_COPY_1: "1"
    volumes:
      - seaweedfs:/data
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]
      interval: 2s
      start_period: 1m
    stop_grace_period: 30s
    restart: unless-stopped

configs:
  nats:
    content: |
      listen: 0.0.0.0:4222
      http: 127.0.0.1:8222
      max_payload: 4MB
      jetstream {
        store_dir: /data
        # Sluice answers a webhook once JetStream has acknowledged it. By default
        # the server syncs every two minutes, and a client cannot turn this on.
        sync_interval: always
      }

volumes:
  sluice:
  nats:
  seaweedfs:
